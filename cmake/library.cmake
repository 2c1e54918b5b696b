# lindep::lindep, lindep::highs, and the package that installs them.
option(LINDEP_HIGHS "Build lindep::highs, which needs HiGHS's C++ library" OFF)
option(LINDEP_INSTALL "Install the headers, libraries and CMake package" ${PROJECT_IS_TOP_LEVEL})
include(GNUInstallDirs)

# Always static, so that there is no binary interface to keep between releases.
function(lindep_add_library target name headers)
  add_library(${target} STATIC ${ARGN})
  add_library(lindep::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${headers}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:lindep_internal>)
  if(LINDEP_INSTALL)
    install(TARGETS ${target} EXPORT ${target}-targets)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
    install(EXPORT ${target}-targets NAMESPACE lindep:: DESTINATION ${package_folder})
  endif()
endfunction()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lindep)

if(BLA_SIZEOF_INTEGER EQUAL 8 OR BLA_VENDOR MATCHES "[Ii][Ll][Pp]64")
  message(FATAL_ERROR "lindep needs a LAPACK with 32-bit integers (LP64), and ILP64 is asked for.")
endif()
set(BLA_SIZEOF_INTEGER 4)  # Read from CMake 3.22. The library checks again when it first fits.
find_package(LAPACK REQUIRED)
lindep_add_sources(lindep_public COLD cpp/src/library)
lindep_add_library(lindep lindep cpp/include $<TARGET_OBJECTS:lindep_public> ${core_objects})
target_link_libraries(lindep PRIVATE LAPACK::LAPACK Threads::Threads ${CMAKE_DL_LIBS})

if(LINDEP_HIGHS)
  find_package(highs 1.15 CONFIG REQUIRED)
  lindep_add_library(lindep_highs highs cpp/highs/include cpp/highs/highs.cpp)
  target_link_libraries(lindep_highs PUBLIC lindep PRIVATE highs::highs)
endif()

if(LINDEP_INSTALL)
  include(CMakePackageConfigHelpers)
  configure_file(cmake/lindep-config.cmake.in lindep-config.cmake @ONLY)
  write_basic_package_version_file(lindep-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/lindep-config.cmake
                ${PROJECT_BINARY_DIR}/lindep-config-version.cmake DESTINATION ${package_folder})
endif()
