# A project of its own: cmake -S cpp/examples -B build-examples -DCMAKE_PREFIX_PATH=<lindep's prefix>
cmake_minimum_required(VERSION 3.21)
project(lindep_examples LANGUAGES CXX)

if(NOT TARGET lindep::lindep)
  find_package(lindep REQUIRED)
endif()

add_executable(fuse_views fuse_views.cpp)
target_link_libraries(fuse_views PRIVATE lindep::lindep)
add_executable(train train.cpp)
target_link_libraries(train PRIVATE lindep::lindep)
add_executable(fit_table fit_table.cpp)
target_link_libraries(fit_table PRIVATE lindep::lindep)
add_executable(score_stream score_stream.cpp)
target_link_libraries(score_stream PRIVATE lindep::lindep)

enable_testing()
add_test(NAME fuse_views COMMAND fuse_views views.lindep)
set_tests_properties(fuse_views PROPERTIES PASS_REGULAR_EXPRESSION "lime\nlemon\n")
add_test(NAME train COMMAND train fruit.lindep)
set_tests_properties(train PROPERTIES FIXTURES_SETUP model
                     PASS_REGULAR_EXPRESSION "certified.*\nplum\nmelon\n")
add_test(NAME score_stream
         COMMAND score_stream fruit.lindep ${CMAKE_CURRENT_SOURCE_DIR}/fruit.csv)
set_tests_properties(score_stream PROPERTIES FIXTURES_REQUIRED model
                     PASS_REGULAR_EXPRESSION "plum,[^\n]*\napple,[^\n]*\nmelon,[^\n]*\napple,")

if(TARGET lindep::highs)
  add_executable(fuse_classifiers fuse_classifiers.cpp)
  target_link_libraries(fuse_classifiers PRIVATE lindep::highs)
  add_test(NAME fuse_classifiers COMMAND fuse_classifiers)
  set_tests_properties(fuse_classifiers PROPERTIES PASS_REGULAR_EXPRESSION "expert 2\ncoin 0\n")
endif()
