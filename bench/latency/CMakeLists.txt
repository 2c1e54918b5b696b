add_executable(lindep_latency EXCLUDE_FROM_ALL latency.cpp)
target_link_libraries(lindep_latency PRIVATE lindep::lindep)
