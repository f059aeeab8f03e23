cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A discrete-event simulator of GPU-cluster networks and collectives")

option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
option(WEFT_PRECOMPILE "Precompile standard headers: quicker, but hides missing includes" OFF)
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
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

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer uses only those above it.
add_subdirectory(core)
add_subdirectory(topology)
add_subdirectory(collectives)
add_subdirectory(workload)
add_subdirectory(backends)
add_subdirectory(tools)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
