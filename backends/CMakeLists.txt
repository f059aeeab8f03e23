weft_layer(backends)
target_link_libraries(weft_backends PUBLIC weft_workload weft_simulation)  # TRANSITIONAL
