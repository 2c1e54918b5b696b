cmake_minimum_required(VERSION 3.21)
project(lindep VERSION 0.1.0 LANGUAGES CXX)

option(LINDEP_PYTHON "Build the Python extension" ${SKBUILD})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Threads REQUIRED)

# Everything but the choice of BLAS, which the extension takes from SciPy.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "system_blas.cpp$")
add_library(lindep_core OBJECT ${core_sources})
set_target_properties(lindep_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF
                                             CXX_VISIBILITY_PRESET hidden)
target_compile_features(lindep_core PUBLIC cxx_std_20)
target_include_directories(lindep_core PUBLIC cpp/include cpp/src)
target_link_libraries(lindep_core PUBLIC Threads::Threads)
# The first three let loops vectorise without changing any result; -fopenmp-simd needs no runtime.
target_compile_options(lindep_core PUBLIC -fopenmp-simd -fno-trapping-math -fno-math-errno
                                          -Wall -Wextra -Wno-psabi)
target_compile_options(lindep_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-ffp-contract=fast>)

if(LINDEP_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE lindep_core)
  install(TARGETS _core DESTINATION lindep)
endif()
