function(weft_warnings target)
  # Fused multiply-add would make results differ between processors.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${WEFT_WERROR}>:-Werror>)
  # A file that a unity build includes is no header, so its own types may stay anonymous.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # It takes every reference that comes from a temporary view, such as a Field, to dangle.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
endfunction()

# Applies the project's warnings and include root to a target.
function(weft_configure target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  weft_warnings(${target})
  # Standard headers and their templates cost more than our own code, so a subfolder shares them.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEFT_UNITY} UNITY_BUILD_MODE GROUP)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(REGEX MATCH "^[a-z_]+" group ${folder})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP in_${group})
  endforeach()
endfunction()

# Makes a target that precompiles HEADER, for weft_use_headers. Its options must match theirs.
function(weft_precompile name header)
  set(empty ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${empty})
  weft_configure(${name})
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE ${header} ${ARGN})
  # ccache knows Clang's precompiled header by its content.
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

function(weft_use_headers target name)
  if(WEFT_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endif()
endfunction()

# Most code runs once for each command. Optimised for size, and without GCC's slowest passes, it
# compiles in half the time. GCC then knows too little to tell what is initialised.
set(cold_options -Os)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND cold_options -fno-expensive-optimizations -fno-gcse -fno-ipa-cp -fno-ipa-icf
       -fno-ipa-modref -fno-ipa-sra -fno-schedule-insns2 -fno-thread-jumps -fno-tree-pre
       -fno-tree-pta -fno-tree-vrp -Wno-maybe-uninitialized)
endif()
if(NOT DEFINED WEFT_COLD_OPTIONS AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set(WEFT_COLD_OPTIONS ${cold_options})
endif()

weft_precompile(weft_hot_headers cmake/common_headers.hpp)
weft_precompile(weft_cold_headers cmake/common_headers.hpp)
target_compile_options(weft_cold_headers PRIVATE ${WEFT_COLD_OPTIONS})

# weft_layer(NAME [EXCEPT regex] [HOT regex]) makes the library weft_NAME from the source files under
# the current folder. The HOT ones are those in which a run spends its time.
function(weft_layer name)
  cmake_parse_arguments(layer "" "EXCEPT;HOT" "" ${ARGN})
  file(GLOB_RECURSE cold CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(layer_EXCEPT)
    list(FILTER cold EXCLUDE REGEX ${layer_EXCEPT})
  endif()
  if(layer_HOT)
    set(hot ${cold})
    list(FILTER hot INCLUDE REGEX ${layer_HOT})
    list(FILTER cold EXCLUDE REGEX ${layer_HOT})
    add_library(weft_${name}_hot OBJECT ${hot})
    weft_configure(weft_${name}_hot)
    weft_use_headers(weft_${name}_hot weft_hot_headers)
    target_link_libraries(weft_${name}_hot PRIVATE $<TARGET_PROPERTY:weft_${name},LINK_LIBRARIES>)
  endif()
  add_library(weft_${name} STATIC ${cold})
  weft_configure(weft_${name})
  weft_use_headers(weft_${name} weft_cold_headers)
  target_compile_options(weft_${name} PRIVATE ${WEFT_COLD_OPTIONS})
  if(layer_HOT)
    target_sources(weft_${name} PRIVATE $<TARGET_OBJECTS:weft_${name}_hot>)
  endif()
endfunction()

# Compiles the YAML, CSS and JavaScript files in FOLDER, and any files named after it, into TARGET,
# as `PresetShelf FUNCTION()` (core/presets.hpp). Each goes by its name, less any ".yaml".
function(weft_embed target function folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml ${folder}/*.css ${folder}/*.js)
  list(APPEND files ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    string(REGEX REPLACE "\\.yaml$" "" name ${name})
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"weft(${text})weft\"sv},\n")
  endforeach()
  string(REPLACE weft_ "" layer ${target})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/presets.cpp.in ${output} @ONLY)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES UNITY_GROUP in_)
endfunction()
