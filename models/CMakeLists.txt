weft_layer(models)
weft_embed(weft_models model_presets presets/models)
weft_embed(weft_models gpu_presets presets/gpus)
weft_embed(weft_models stack_presets presets/stacks)
target_link_libraries(weft_models PUBLIC weft_collectives weft_workload)  # TRANSITIONAL
