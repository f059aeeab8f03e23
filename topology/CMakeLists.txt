weft_layer(topology)
weft_embed(weft_topology cluster_presets presets)
target_link_libraries(weft_topology PUBLIC weft_core PRIVATE pugixml::pugixml)
