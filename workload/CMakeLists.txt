weft_layer(workload HOT "^(training/bounds/|serving/pass_costs)")
weft_embed(weft_workload recipe_presets training/presets)
weft_protobuf(weft_workload workload/traces/chakra/chakra.proto)
target_link_libraries(weft_workload PUBLIC weft_models PRIVATE simdjson::simdjson ZLIB::ZLIB)
