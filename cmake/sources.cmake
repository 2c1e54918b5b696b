# An object library of some files, or of all those under some folders, as one translation unit:
# parsing the standard headers and instantiating their templates is most of the cost of a small file.
# So the files of one target cannot reuse each other's private names.
#
# HOT code has the loops. COLD code checks and converts, and gets -O1 in the Release configuration.
option(LINDEP_UNITY "Off compiles the hot files one by one, for short rebuilds" ON)
mark_as_advanced(LINDEP_UNITY)

function(lindep_add_sources target temperature)
  list(TRANSFORM ARGN APPEND /*.cpp REGEX "/[^./]+$" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE lindep_internal)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes the included files for headers, in which a private type could not be a member's.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(temperature STREQUAL COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  else()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${LINDEP_UNITY})
  endif()
endfunction()
