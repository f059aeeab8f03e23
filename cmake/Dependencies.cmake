find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)  # whose fmt/core.h otherwise lacks fmt::format
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)  # used as a header only; it has no package file
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)  # likewise used as a header only
find_package(Eigen3 REQUIRED NO_MODULE)  # 3.4 or later; Eigen 5 refuses a request for 3.4

# Prerequisites.cmake looks for Chart.js. Other versions take other options, and would draw nothing.
set(chart_js_banner "")
if(EXISTS "${WEFT_CHART_JS}" AND NOT IS_DIRECTORY "${WEFT_CHART_JS}")
  file(READ "${WEFT_CHART_JS}" chart_js_banner LIMIT 200)
endif()
if(NOT chart_js_banner MATCHES "Chart\\.js v3\\.9\\.")
  set(problem "${WEFT_CHART_JS} is not that")
  if(NOT WEFT_CHART_JS)
    set(problem "it was not found")
  endif()
  unset(WEFT_CHART_JS CACHE)  # so that the next attempt looks again
  message(FATAL_ERROR "Weft's reports need Chart.js 3.9, and ${problem}. Install it with one of\n"
          "  sudo apt-get install libjs-chart.js\n  npm install --global chart.js@3.9.1\n"
          "or name its chart.min.js with -DWEFT_CHART_JS=FILE.")
endif()

find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)  # named so from 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Newer Protobuf needs its own package file, for Abseil; Debian's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()

# Clang 19 warns of a deprecated call within libstdc++ 12's own stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # The first lets it work with precompiled headers; the second spares a miss the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
                                  ${CCACHE})
endif()

# Every generated header, for tools that read the sources without building them.
add_custom_target(weft_generated)

# Compiles FOLDER/NAME.proto, given from the top of the tree, into TARGET, whose sources can then
# include "FOLDER/NAME.pb.h".
function(weft_protobuf target proto)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  string(REGEX REPLACE "\\.proto$" ".pb" stem ${generated}/${proto})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND protobuf::protoc --cpp_out=${generated} ${proto}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${PROJECT_SOURCE_DIR}/${proto}
    COMMENT "Compiling ${proto}"
    VERBATIM)
  string(MAKE_C_IDENTIFIER ${proto} step)
  add_custom_target(${step} DEPENDS ${stem}.h)
  add_dependencies(weft_generated ${step})
  add_dependencies(${target} ${step})
  target_sources(${target} PRIVATE ${stem}.cc)
  set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(${target} SYSTEM PRIVATE ${generated})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf-lite)
endfunction()
