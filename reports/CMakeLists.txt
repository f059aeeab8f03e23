weft_layer(reports)
configure_file(${WEFT_CHART_JS} chart.min.js COPYONLY)  # under this name, whatever its own
weft_embed(weft_reports report_assets html/assets ${CMAKE_CURRENT_BINARY_DIR}/chart.min.js)
target_link_libraries(weft_reports PUBLIC weft_core)
