# A project that takes lindep by add_subdirectory. It must configure, and leave leaks.txt empty.
cmake_minimum_required(VERSION 3.21)
project(parent LANGUAGES CXX)

set(BUILD_TESTING ON)
add_subdirectory(../../.. lindep)
add_executable(own ../../../cpp/examples/train.cpp)
target_link_libraries(own PRIVATE lindep::lindep)

foreach(leak CMAKE_BUILD_TYPE CMAKE_CXX_VISIBILITY_PRESET LINDEP_INSTALL)
  if(${leak})
    message(FATAL_ERROR "lindep set ${leak}")
  endif()
endforeach()
get_directory_property(lindep_flags DIRECTORY ../../.. DEFINITION CMAKE_CXX_FLAGS)
if(NOT lindep_flags MATCHES "-O3" OR lindep_flags STREQUAL CMAKE_CXX_FLAGS)
  message(FATAL_ERROR "lindep must optimise its own code, and no other")
endif()
if(TARGET lindep_tests OR TARGET lindep_latency)
  message(FATAL_ERROR "lindep added targets that only its own build needs")
endif()

# Properties that come through linking are known only when the build is generated.
set(flags "$<TARGET_PROPERTY:own,COMPILE_OPTIONS>$<TARGET_PROPERTY:own,COMPILE_DEFINITIONS>")
set(folders "$<FILTER:$<TARGET_PROPERTY:own,INCLUDE_DIRECTORIES>,EXCLUDE,cpp/include$>")
set(standards "$<FILTER:$<TARGET_PROPERTY:own,COMPILE_FEATURES>,EXCLUDE,cxx_std_17>")
file(GENERATE OUTPUT leaks.txt CONTENT "${flags}${folders}${standards}")
