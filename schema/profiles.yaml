# The sections `collectives` and `compute`, and a training job's `stack`

collectives:
  like: section
  properties:
    library:
      enum: [nccl, trtllm-1.0, trtllm, vllm]
      description: NCCL, or an inference engine with its own kernels for small all-reduces
    pxn: {like: flag, description: "Whether a GPU may send through another's NIC, to stay on a rail"}
    rules: {like: list, items: {like: rule}, description: Overrides of the library's choices. The first match wins}
    profile: {like: profile, description: What the library achieves on this hardware}

rule:
  like: section
  properties:
    group: {like: name, description: "Only this kind of group, such as tp or dp"}
    op: {like: operation, description: Only this operation}
    min_size: {like: size, description: Only from this size}
    max_size: {like: size, description: Only up to this size}
    algorithm:
      description: A built-in algorithm, or the path of an algorithm file
      anyOf: [{like: algorithm_names}, {enum: [auto]}, {type: string, pattern: '[./]'}]
    protocol: {enum: [auto, ll, ll128, simple], description: NCCL's protocol}
    channels:
      description: Thread blocks
      anyOf: [{like: count, maximum: 64}, {enum: [auto]}]

profile:
  like: profile_parameters
  properties:
    generation: {enum: [ideal, ampere, hopper, blackwell], description: Which of NCCL's own tables applies}
    channels: {like: count, maximum: 64, description: Thread blocks for a collective in one NVLink domain}
    nvls_channels: {like: count, maximum: 64, description: The same for NVLS}
    calibrated:
      like: section
      description: The range of the measurements behind the profile. A result beyond it says so
      properties:
        ranks: {like: count, description: The largest group}
        size: {like: size, description: The largest message}
    infiniband: {like: network_parameters, description: What NCCL achieves over InfiniBand}
    roce: {like: network_parameters, description: What NCCL achieves over RoCE}
    efa: {like: network_parameters, description: What NCCL achieves over EFA}
    trtllm-1.0: {like: engine_parameters, description: The all-reduce kernels of TensorRT-LLM 1.0}
    trtllm: {like: engine_parameters, description: The all-reduce kernels of later TensorRT-LLM}
    vllm: {like: engine_parameters, description: The all-reduce kernels of vLLM}

# Keys with only a description take their type and range from the readers' own tables.
compute:
  like: gpu_parameters
  properties:
    bf16_tflops: {like: amount, description: The dense peak in 16 bits}
    fp8_tflops: {like: amount, description: The dense peak in FP8; 0 if it has none}
    fp4_tflops: {like: amount, description: The dense peak in FP4; 0 if it has none}
    multiprocessors: {like: count, description: Streaming multiprocessors}
    memory: {like: size, description: Of one GPU}
    memory_reserved: {like: size, description: "Taken by the driver, the CUDA context and NCCL"}
    gemm_workspace: {like: size, description: One workspace of the GEMM library}
    memory_bandwidth: {like: rate, description: The peak}
    kernel_tables: {like: paths, description: Tables of measured kernels. A row replaces the fitted time of its shape}
    kernel_latency: {description: The fixed time of a kernel}
    group_latency: {description: The fixed time of each matrix of a grouped GEMM}
    memory_efficiency: {description: The share of the memory's peak that kernels reach}
    gemm_efficiency: {description: The share of the 16-bit peak that a large GEMM reaches in a burst}
    fp8_efficiency: {description: The same in FP8}
    fp8_block_efficiency: {description: The same in FP8 with block scales}
    fp4_efficiency: {description: The same in FP4}
    gemm_ramp: {description: "The cost of starting a tile, as extra depth of the product"}
    gemm_tail: {description: The cost of a GEMM's last wave of tiles}
    gemm_exposed_memory: {description: The share of a GEMM's memory time that arithmetic does not hide}
    attention_efficiency: {description: The share of the peak that long attention reaches in a burst}
    attention_ramp: {description: "The cost of starting a tile of attention, as extra keys"}
    attention_softmax: {description: "The cost of the softmax, as extra width of a head"}
    attention_tail: {description: The cost of attention's last wave of tiles}
    attention_backward_speed: {description: "For each FLOP, relative to forward"}
    flash2_speed: {description: FlashAttention-2 over the GPU's best attention}
    sustained_clock: {description: The rate of 16-bit GEMMs in training over that in a burst}
    sustained_clock_quantized: {description: The same in FP8 and FP4}
    sustained_clock_attention: {description: The same for attention}
    speed_spread: {description: The standard deviation of speed between GPUs}
    host_slowness: {description: Multiplies the stack's host times}
    overlap_sensitivity: {description: Multiplies the stack's slowdowns}

stack:
  like: stack_parameters
  properties:
    preset: {like: stack_names, description: The stack that the other keys override}
    attention: {enum: [fused, flash2, unfused], description: The attention kernel}
    dropout: {like: flag, description: Whether layers have dropout}
    fused_accumulation: {like: flag, description: Whether a weight gradient's GEMM also accumulates it}
    fused_latent_rotary: {like: flag, description: Whether latent attention's rotary embedding is fused}
    recompute_stops_early: {like: flag, description: Whether recomputation ends at the last tensor needed}
    scatter_pipeline_sends: {like: flag, description: Whether the ranks of a tensor group each send a part}
    bucket_parameters: {like: count, description: Parameters in a data-parallel bucket}
    allocator_slack: {like: share, description: "Memory reserved beyond what is allocated, as a share of that"}
    kernel_launch: {description: Host time for a kernel}
    collective_launch: {description: Host time for a collective}
    expert_launch: {description: Host time for each matrix of a grouped GEMM}
    collective_wait: {description: How late the last member reaches a collective}
    sync_stall: {description: GPU idle time after the host has waited for it}
    micro_batch_overhead: {description: GPU idle time while a micro-batch is loaded}
    step_overhead: {description: GPU idle time at the end of a step}
    gemm_speed: {description: "Of GEMMs, relative to the GPU's profile"}
    expert_gemm_speed: {description: The same for experts}
    mx_gemm_speed: {description: The same in MXFP8}
    fp4_gemm_speed: {description: The same in FP4}
    attention_speed: {description: The same for attention}
    elementwise_speed: {description: "Of elementwise kernels, relative to fully fused ones"}
    routing_speed: {description: The same for routing tokens}
    quantization_speed: {description: The same for quantization}
    optimizer_speed: {description: The same for the optimizer}
    tp_overlap_slowdown: {description: Of kernels beside a pipelined tensor collective}
    collective_slowdown: {description: Of kernels beside any other collective}
    send_slowdown: {description: Of kernels beside a message}
