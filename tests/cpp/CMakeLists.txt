find_package(doctest CONFIG QUIET)
if(NOT doctest_FOUND)
  message(STATUS "The C++ tests are left out, since doctest was not found")
  return()
endif()

add_library(lindep_test_main OBJECT main.cpp)
target_link_libraries(lindep_test_main PUBLIC lindep lindep_internal doctest::doctest)
target_include_directories(lindep_test_main PUBLIC .)
target_compile_definitions(lindep_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           LINDEP_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

function(lindep_add_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE lindep_test_main)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TSAN_OPTIONS=die_after_fork=0)
endfunction()

# Two files get programs of their own: one replaces operator new, and one needs HiGHS.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|test_allocation|test_highs).cpp$")
lindep_add_tests(lindep_tests ${sources})
set_target_properties(lindep_tests PROPERTIES UNITY_BUILD ${LINDEP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(lindep_tests PRIVATE $<$<CONFIG:Release>:-O0> $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
lindep_add_tests(lindep_allocation_tests library/test_allocation.cpp)
if(LINDEP_HIGHS)
  lindep_add_tests(lindep_highs_tests library/test_highs.cpp)
  target_link_libraries(lindep_highs_tests PRIVATE lindep::highs)

  # The manual's page as C++: everything but its samples becomes a comment.
  set(manual ${PROJECT_SOURCE_DIR}/docs/cpp.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} page)
  string(REGEX REPLACE "```cpp([^`]*)```" "*/\\1/*" page "${page}")
  file(CONFIGURE OUTPUT manual.inc CONTENT "/*@page@*/" @ONLY)
  target_include_directories(lindep_highs_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

add_executable(write_seeds ../fuzz/write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE lindep lindep_internal doctest::doctest)
target_include_directories(write_seeds PRIVATE .)
target_compile_definitions(write_seeds PRIVATE DOCTEST_CONFIG_DISABLE)
add_test(NAME fuzz_seeds COMMAND write_seeds seeds)
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP seeds)

# The fuzzer is guided by the library's coverage, so the whole build must be instrumented for it.
if(LINDEP_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzz_model ../fuzz/fuzz_model.cpp)
  target_link_libraries(fuzz_model PRIVATE lindep lindep_internal -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus)
  add_test(NAME fuzz_model COMMAND fuzz_model -seed=1 -runs=5000 -malloc_limit_mb=16
                                   corpus seeds ${PROJECT_SOURCE_DIR}/tests/data/version1
                                   ${PROJECT_SOURCE_DIR}/tests/data/version2
                                   ${PROJECT_SOURCE_DIR}/tests/data/version3
                                   ${PROJECT_SOURCE_DIR}/tests/data/version4)
  set_tests_properties(fuzz_model PROPERTIES FIXTURES_REQUIRED seeds)
else()
  add_library(fuzz_model OBJECT EXCLUDE_FROM_ALL ../fuzz/fuzz_model.cpp)  # For clang-tidy.
  target_link_libraries(fuzz_model PRIVATE lindep_internal)
endif()
