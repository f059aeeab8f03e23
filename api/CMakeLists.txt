weft_layer(api EXCEPT "^(public|refit)/")
target_link_libraries(weft_api PUBLIC weft_analysis weft_reports)

# The installed library. Users see only the public header, and link none of the layers or their
# dependencies.
file(GLOB sources CONFIGURE_DEPENDS public/*.cpp)
add_library(weft_shared SHARED ${sources})
add_library(weft::weft ALIAS weft_shared)
target_include_directories(weft_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(weft_shared PUBLIC cxx_std_17)
target_compile_definitions(weft_shared PRIVATE WEFT_INSIDE_LIBRARY)
weft_warnings(weft_shared)
target_compile_options(weft_shared PRIVATE ${WEFT_COLD_OPTIONS})
target_link_libraries(weft_shared PRIVATE weft_api)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/public/exports.map)
target_link_options(weft_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
# The 1 is that of the namespace weft::v1.
set_target_properties(weft_shared PROPERTIES OUTPUT_NAME weft EXPORT_NAME weft SOVERSION 1
                      UNITY_BUILD ${WEFT_UNITY} LINK_DEPENDS ${exports})
