cmake_minimum_required(VERSION 3.21)
string(CONCAT lindep_windows_advice
  "lindep cannot be built by MSVC or clang-cl, since it uses GCC's vector extensions. Install one of "
  "its wheels, or put MinGW-w64's GCC 12 or later on the PATH and set CMAKE_GENERATOR=Ninja.")
if(CMAKE_GENERATOR MATCHES "^(Visual Studio|NMake)")
  message(FATAL_ERROR "${lindep_windows_advice}")
endif()
project(lindep VERSION 0.4.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  # SKBUILD is 2 under pip, which option() would read as off.
  string(COMPARE NOTEQUAL "${SKBUILD}" "" under_pip)
  string(COMPARE EQUAL "${SKBUILD}" "" outside_pip)
  option(LINDEP_PYTHON "Build the Python extension; the C++ library then only for tests" ${under_pip})
  option(BUILD_TESTING "Build the C++ tests, if doctest is found" ${outside_pip})
  set(LINDEP_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # A parent that names no build type still gets a fast library. Its own flags come last, and win.
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
endif()
option(LINDEP_ABLATION "Let bench.ablation turn off the rules of a fit; only for development" OFF)
option(LINDEP_RUNTIME_ONLY "Build only lindep::runtime, which predicts and needs no LAPACK" OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)  # lindep_add_sources makes its own groups, whatever a parent asks.

find_package(Threads REQUIRED)

# What any code needs that includes the internal headers. None of it reaches users.
add_library(lindep_internal INTERFACE)
target_compile_features(lindep_internal INTERFACE cxx_std_20)
target_include_directories(lindep_internal INTERFACE cpp/include cpp/src)
target_link_libraries(lindep_internal INTERFACE Threads::Threads)
# NaN is a missing value, whatever flags a parent project has. The next three let loops vectorise
# without changing any result; -fopenmp-simd needs no runtime.
target_compile_options(lindep_internal INTERFACE
  -fno-fast-math -fopenmp-simd -fno-trapping-math -fno-math-errno -Wall -Wextra -Wno-psabi)
# GCC must fuse a multiply and an add in a running sum too, which some versions and tunings avoid.
# A lone row would then round otherwise than in a batch.
target_compile_options(lindep_internal INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-ffp-contract=fast --param=avoid-fma-max-bits=0>)
# Without it, Clang takes a reference to a vector as aligned, whatever the type's attribute says.
target_compile_options(lindep_internal INTERFACE
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fmax-type-align=8>)
if(LINDEP_ABLATION)
  target_compile_definitions(lindep_internal INTERFACE LINDEP_ABLATION)
endif()
if(LINDEP_SANITIZE)
  add_compile_options(-fsanitize=${LINDEP_SANITIZE} -fno-sanitize-recover=all -g1
                      -D_GLIBCXX_ASSERTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  add_link_options(-fsanitize=${LINDEP_SANITIZE})
endif()

include(cmake/platform.cmake)
include(cmake/sources.cmake)

# The core leaves out the public classes and the choice of BLAS, since the extension uses SciPy's.
lindep_add_sources(lindep_model HOT cpp/src/base cpp/src/numeric cpp/src/model ${platform_files})
if(NOT LINDEP_RUNTIME_ONLY)
  lindep_add_sources(lindep_solver HOT cpp/src/linalg cpp/src/lp cpp/src/rivals)
  lindep_add_sources(lindep_fit HOT cpp/src/fit)
  set(core_objects $<TARGET_OBJECTS:lindep_model> $<TARGET_OBJECTS:lindep_solver>
                   $<TARGET_OBJECTS:lindep_fit>)
elseif(LINDEP_PYTHON OR LINDEP_HIGHS)
  message(FATAL_ERROR "LINDEP_PYTHON and LINDEP_HIGHS need fitting, which LINDEP_RUNTIME_ONLY omits.")
endif()

if(LINDEP_PYTHON)
  if(NOT CMAKE_CROSSCOMPILING)
    set(interpreter Interpreter)
  endif()
  find_package(Python REQUIRED COMPONENTS ${interpreter} Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  lindep_add_sources(lindep_bindings COLD cpp/bindings)
  target_link_libraries(lindep_bindings PRIVATE pybind11::module)
  pybind11_add_module(_core NO_EXTRAS $<TARGET_OBJECTS:lindep_bindings> ${core_objects})
  target_link_libraries(_core PRIVATE Threads::Threads)
  target_link_options(_core PRIVATE ${module_link_options})
  install(TARGETS _core DESTINATION lindep)
endif()
if(BUILD_TESTING OR NOT LINDEP_PYTHON)
  include(cmake/library.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(bench/latency)
  endif()
endif()
if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL AND NOT LINDEP_RUNTIME_ONLY)
  enable_testing()
  enable_language(C)
  add_subdirectory(tests/c)
  add_subdirectory(tests/cpp)
  add_subdirectory(cpp/examples)
  add_subdirectory(cpp/examples/c)
endif()
