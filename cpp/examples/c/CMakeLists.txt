# A project of its own, in C alone. It needs only the runtime, and so no LAPACK.
cmake_minimum_required(VERSION 3.21)
project(lindep_c_example LANGUAGES C)

if(NOT TARGET lindep::runtime)
  find_package(lindep REQUIRED COMPONENTS runtime)
endif()

add_executable(explain_row explain_row.c)
target_link_libraries(explain_row PRIVATE lindep::runtime)
