add_executable(lindep_latency EXCLUDE_FROM_ALL latency.cpp)
target_link_libraries(lindep_latency PRIVATE lindep::runtime ${CMAKE_DL_LIBS})
# The plain pass gets every instruction of this processor. The library is built as usual.
target_compile_options(lindep_latency PRIVATE -march=native)
