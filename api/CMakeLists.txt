add_library(weft_api SHARED added_algorithm.cpp weft.cpp)
add_library(weft::weft ALIAS weft_api)
# Users see only the public header, and link none of the layers or their dependencies.
target_include_directories(weft_api PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(weft_api PUBLIC cxx_std_17)
target_compile_definitions(weft_api PRIVATE WEFT_INSIDE_LIBRARY)
weft_warnings(weft_api)
target_link_libraries(weft_api PRIVATE weft_tools)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(weft_api PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
# The 1 is that of the namespace weft::v1.
set_target_properties(weft_api PROPERTIES OUTPUT_NAME weft EXPORT_NAME weft SOVERSION 1
                      LINK_DEPENDS ${exports})
