function(weft_warnings target)
  # Fused multiply-add would make results differ between processors.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${WEFT_WERROR}>:-Werror>)
  # It takes every reference that comes from a temporary view, such as a Field, to dangle.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
endfunction()

# Applies the project's warnings and include root to a target.
function(weft_configure target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  weft_warnings(${target})
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  # A target of a few files would not repay the precompiling.
  if(WEFT_PRECOMPILE AND count GREATER 3)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <fstream>
      <functional> <map> <memory> <optional> <random> <set> <span> <string> <variant> <vector>
      <fmt/core.h>)
  endif()
endfunction()

# Makes the library weft_NAME from every source file under the current folder.
function(weft_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(weft_${name} STATIC ${sources})
  weft_configure(weft_${name})
endfunction()

# Compiles the YAML, CSS and JavaScript files in FOLDER into TARGET, as
# `PresetShelf FUNCTION()` (core/presets.hpp).
function(weft_embed target function folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml ${folder}/*.css ${folder}/*.js)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    COMMENT "Embedding ${folder}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
