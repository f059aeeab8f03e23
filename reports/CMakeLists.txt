weft_layer(reports)
weft_embed(weft_reports report_assets html/assets)
target_link_libraries(weft_reports PUBLIC weft_core)
