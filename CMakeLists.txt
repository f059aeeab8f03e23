cmake_minimum_required(VERSION 3.22)
project(weft VERSION 2.0.0 LANGUAGES NONE
        DESCRIPTION "A discrete-event simulator of GPU-cluster networks and collectives")

include(cmake/Prerequisites.cmake)

option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
option(WEFT_UNITY "Compile each subfolder of a layer as one file, which is quicker" ON)
option(WEFT_PRECOMPILE "Precompile the standard headers, which is quicker still" ON)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Catch2 QUIET)
  set(tests_by_default ${Catch2_FOUND})
endif()
option(WEFT_TESTS "Build the tests; by default if Catch2 is installed" ${tests_by_default})
set(WEFT_TEST_FILTER "" CACHE STRING "Which test cases to run, in Catch2's notation")
option(WEFT_PYTHON_PACKAGE "Build the Python package; Python_EXECUTABLE must have nanobind" OFF)
option(WEFT_FUZZ "Link the fuzzer, as the preset 'fuzz' does" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The layers also go into a shared library, which shows only the public API.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Without a build type the simulator would be unoptimised, and many times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_CXX_FLAGS "-O2 -DNDEBUG ")
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer uses only those above it.
add_subdirectory(core)
add_subdirectory(topology)
add_subdirectory(collectives)
add_subdirectory(models)
add_subdirectory(workload)
add_subdirectory(backends)
add_subdirectory(simulation)
add_subdirectory(analysis)
add_subdirectory(reports)
add_subdirectory(api)
add_subdirectory(tools)
if(WEFT_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
