# lindep::runtime, lindep::lindep, lindep::highs, and the package that installs them.
option(LINDEP_HIGHS "Build lindep::highs, which needs HiGHS's C++ library" OFF)
option(LINDEP_INSTALL "Install the headers, libraries and CMake package" ${PROJECT_IS_TOP_LEVEL})
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lindep)

function(lindep_add_library target name headers)
  add_library(${target} ${ARGN})
  add_library(lindep::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${headers}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:lindep_internal> Threads::Threads)
  if(LINDEP_INSTALL)
    install(TARGETS ${target} EXPORT ${target}-targets)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
    install(EXPORT ${target}-targets NAMESPACE lindep:: DESTINATION ${package_folder})
  endif()
endfunction()

file(GLOB fitting_files CONFIGURE_DEPENDS cpp/src/library/*.cpp)
set(predicting_files ${fitting_files})
list(FILTER predicting_files INCLUDE REGEX "/(c_interface|input|model|names).cpp$")
list(REMOVE_ITEM fitting_files ${predicting_files})

lindep_add_sources(lindep_predicting COLD ${predicting_files})
target_compile_definitions(lindep_predicting PRIVATE LINDEP_VERSION="${PROJECT_VERSION}")
lindep_add_library(lindep_runtime runtime cpp/include $<TARGET_OBJECTS:lindep_predicting>
                   $<TARGET_OBJECTS:lindep_model>)
# A minor release may change the binary interface.
set_target_properties(lindep_runtime PROPERTIES OUTPUT_NAME lindep-runtime VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# What a C compiler must be told to link, since it does not know that the runtime is C++.
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_libraries INCLUDE REGEX "^(m|(std)?c\\+\\+)$")
list(TRANSFORM cxx_libraries PREPEND -l)
list(JOIN cxx_libraries " " cxx_link_flags)
if(BUILD_SHARED_LIBS)
  target_compile_definitions(lindep_model PRIVATE LINDEP_BUILDING_SHARED)
  target_compile_definitions(lindep_predicting PRIVATE LINDEP_BUILDING_SHARED)
  target_link_options(lindep_runtime PRIVATE ${runtime_link_options})
else()
  target_link_libraries(lindep_runtime INTERFACE "$<$<LINK_LANGUAGE:C>:${cxx_libraries}>")
  set(static_link_flags "${cxx_link_flags} -pthread")
endif()

# These two are always static, and lindep::lindep holds the runtime's own object files: fitting
# needs the private symbols, which a shared runtime hides.
if(NOT LINDEP_RUNTIME_ONLY)
  if(BLA_SIZEOF_INTEGER EQUAL 8 OR BLA_VENDOR MATCHES "[Ii][Ll][Pp]64")
    message(FATAL_ERROR "lindep needs a LAPACK with 32-bit integers (LP64), and ILP64 is asked for.")
  endif()
  set(BLA_SIZEOF_INTEGER 4)  # Read from CMake 3.22. The library checks again when it first fits.
  find_package(LAPACK REQUIRED)
  lindep_add_sources(lindep_fitting COLD ${fitting_files} cpp/src/platform/process.cpp)
  lindep_add_library(lindep lindep cpp/include STATIC $<TARGET_OBJECTS:lindep_fitting>
                     $<TARGET_OBJECTS:lindep_predicting> ${core_objects})
  target_link_libraries(lindep PRIVATE LAPACK::LAPACK ${CMAKE_DL_LIBS})
  if(LINDEP_HIGHS)
    find_package(highs 1.15 CONFIG REQUIRED)
    lindep_add_library(lindep_highs highs cpp/highs/include STATIC cpp/highs/highs.cpp)
    target_link_libraries(lindep_highs PUBLIC lindep PRIVATE highs::highs)
  endif()
endif()

if(LINDEP_INSTALL)
  include(CMakePackageConfigHelpers)
  configure_file(cmake/lindep-config.cmake.in lindep-config.cmake @ONLY)
  write_basic_package_version_file(lindep-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/lindep-config.cmake
                ${PROJECT_BINARY_DIR}/lindep-config-version.cmake DESTINATION ${package_folder})

  # The paths are relative to the file, so the prefix can be chosen at the install, or moved.
  file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/lindep-runtime.pc.in lindep-runtime.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lindep-runtime.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
