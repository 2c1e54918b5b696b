# All that the build does differently on each system.
if(MSVC OR CMAKE_CXX_SIMULATE_ID STREQUAL MSVC)
  message(FATAL_ERROR "${lindep_windows_advice}")
endif()

if(WIN32)
  set(platform_files cpp/src/platform/windows.cpp)
  # Python's headers leave the last to MSVC.
  target_compile_definitions(lindep_internal INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN MS_WIN64)
  # GCC aligns the stack for 16 bytes only (its bug 54412), so no vector may be moved as aligned.
  target_compile_options(lindep_internal INTERFACE
    -Wa,-mbig-obj $<$<CXX_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
  # A DLL then needs none of the compiler's own.
  set(module_link_options -static)
  set(runtime_link_options -static)
else()
  set(platform_files cpp/src/platform/posix.cpp)
  if(NOT APPLE)
    set(runtime_link_options "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
  endif()
endif()
list(APPEND platform_files cpp/src/platform/cgroup.cpp)

# The systems' headers define many macros, which must not reach the other files.
set_source_files_properties(${platform_files} cpp/src/platform/process.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
