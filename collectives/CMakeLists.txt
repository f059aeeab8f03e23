weft_layer(collectives HOT "^(plan|bounds|algorithms|nccl|files|synthesis|best)/|^planner")
weft_embed(weft_collectives library_presets presets)
weft_embed(weft_collectives shared_library_presets presets/shared)
target_link_libraries(weft_collectives PUBLIC weft_topology PRIVATE pugixml::pugixml)
