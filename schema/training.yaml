# Workloads of the kinds `training` and `inference`

transformer_workload:
  like: any_workload
  properties:
    model:
      description: A preset, the path of a Hugging Face config.json, or dimensions
      anyOf: [{like: model_names}, {type: string, pattern: '/|\.json$'}, {like: model}]
    precision:
      enum: [bf16, fp16, fp8_delayed, fp8_cs, fp8_block, fp8_mx, nvfp4]
      description: Of the layers' linear GEMMs
    parallel:
      like: section
      description: Degrees of parallelism. Data parallelism takes the remaining GPUs
      properties:
        tp: {like: count, description: Tensor parallelism}
        ep: {like: count, description: Expert parallelism}
    moe:
      like: section
      description: How tokens reach their experts
      properties:
        dispatcher: {like: dispatcher}
        skew: {like: skew}

inference:
  like: transformer_workload
  properties:
    phase: {enum: [prefill, decode], description: "Every token of each sequence, or one more"}
    batch: {like: count, description: Sequences in each tensor group}
    context: {like: count, description: "Tokens in each sequence, the new ones included"}
    kv_dtype: {enum: [bf16, fp8], description: Of the key/value cache}
    kv_transfer: {like: flag, description: Whether a prefill sends its cache to the other half of the GPUs}

training:
  like: transformer_workload
  properties:
    stack:
      description: The training software, by name or with overrides
      anyOf: [{like: stack_names}, {like: stack}]
    seq_length: {like: count, description: Tokens in a sequence}
    micro_batch: {like: count, description: Sequences in one pass}
    global_batch: {like: count, description: Sequences in a step}
    parallel:
      properties:
        cp: {like: count, description: Context parallelism}
        pp: {like: count, description: Pipeline stages}
        vp: {like: count, description: Chunks on each stage}
        etp: {like: count, description: Tensor parallelism inside experts}
        dp: {like: count, description: "Data parallelism, which is checked if given"}
        order:
          like: list
          description: How ranks are numbered, from the fastest-varying
          items: {enum: [tp, cp, dp, pp]}
    sequence_parallel: {like: flag, description: By default whenever tp is above 1}
    context_exchange: {enum: [ring, alltoall], description: How context-parallel ranks share keys and values}
    schedule: {like: schedule}
    pipeline_layout:
      description: The layers of each chunk, by a rule, as a list, or in Megatron's notation
      anyOf:
        - {enum: [even, embedding_and_loss_count_as_layers, balanced]}
        - {like: list, items: {like: natural}}
        - {type: string, pattern: '[EL|*]'}
    data_parallel: {like: sharding, description: What data-parallel ranks shard; zero1 by default}
    shard_size: {like: count, description: Ranks that share one copy of the sharded state}
    grad_dtype: {enum: [fp32, bf16, fp16], description: Of accumulated gradients}
    moe:
      properties:
        capacity_factor: {like: amount, description: Pads or cuts each expert to this multiple of its share. 0 drops no token}
    overlap:
      description: Communication that runs beside compute
      anyOf: [{enum: [none]}, {like: overlapped}, {like: list, items: {like: overlapped}}]
    recompute:
      description: What is run again rather than saved
      anyOf: [{enum: [none]}, {like: recomputed_part}, {like: list, items: {like: recomputed_part}}]
    recompute_layers: {like: count, description: "With full recomputation, how many of each chunk's first layers"}
    offload_layers: {like: natural, description: Layers of each chunk that keep their activations in host memory}
    fused_cross_entropy: {like: flag, description: Whether the loss is one kernel}
    cuda_graph:
      description: Kernels that cost the host nothing
      anyOf: [{enum: [none]}, {like: graphed}, {like: list, items: {like: graphed}}]

sharding: {enum: [ddp, zero1, zero2, fsdp]}
overlapped: {enum: [tp, grad_reduce, param_gather, p2p, moe_a2a]}
graphed: {enum: [full, attn, mlp, moe_router]}
recomputed_part:
  enum: [full, core_attn, layernorm, mla_up_proj, mlp, mlp_act, moe, moe_act, shared_experts]
schedule:
  enum: [1f1b, gpipe, interleaved, zero_bubble]
  description: The order of a stage's passes; by default 1f1b, or interleaved if vp is above 1
dispatcher:
  enum: [alltoall, deepep]
  description: Whether a token is sent once for each expert, or once for each destination
skew: {like: amount, maximum: 4, description: The standard deviation of the logarithm of an expert's popularity}

model:
  like: entry
  properties:
    preset: {like: model_names, description: The model that the other keys override}
    file: {like: path, description: A Hugging Face config.json that the other keys override}
    name: {like: name, description: For the summary}
    layers: {like: count, description: Transformer layers}
    hidden: {like: count, description: The width of a token}
    vocab: {like: count, description: "Words in the vocabulary, before padding"}
    tied_embeddings: {like: flag, description: Whether the output layer shares the embedding's weights}
    mtp_layers: {like: natural, description: Multi-token prediction modules}
    learned_positions: {like: natural, description: Positions with a learned embedding}
    rotary: {like: flag, description: Whether positions are rotary; by default if none are learned}
    linear_bias: {like: flag, description: Whether linear layers have a bias}
    norm_bias: {like: flag, description: Whether norms have a bias}
    heads: {like: count, description: Query heads}
    kv_heads: {like: count, description: Key/value heads; by default as many as query heads}
    head_dim: {like: count, description: "The width of a head, with any rotary part; by default hidden / heads"}
    qk_norm: {like: flag, description: Whether queries and keys are normalised}
    attention_sinks: {like: flag, description: Whether each head has a learned sink}
    sliding_window: {like: natural, description: The tokens that attention looks back; 0 for all}
    full_attention_every: {like: natural, description: Every n-th layer ignores the window}
    kv_lora: {like: count, description: "Latent attention: the rank of keys and values"}
    q_lora: {like: natural, description: "Latent attention: the rank of queries; 0 for full"}
    qk_rope_dim: {like: natural, description: "Latent attention: the rotary part of a head"}
    v_head_dim: {like: count, description: "Latent attention: the width of a value head"}
    mlp: {enum: [swiglu, gelu, squared_relu], description: The activation}
    clamped_activation: {like: flag, description: "Whether it is clamped, as in GPT-OSS"}
    ffn: {like: count, description: The width of a dense MLP}
    experts: {like: count, description: Routed experts in a layer}
    top_k: {like: count, description: Experts for each token}
    expert_ffn: {like: count, description: The width of one routed expert}
    shared_expert_ffn: {like: natural, description: The width of all shared experts together}
    dense_layers: {like: natural, description: The first layers that have no experts}
