weft_layer(backends HOT .)
target_link_libraries(weft_backends PUBLIC weft_workload)
