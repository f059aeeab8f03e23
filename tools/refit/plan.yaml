# How tools/refit/refit fits the presets. Each figure here or in starts/ is where a fit starts, and
# where it stays if the measurements say nothing of it.
version: 1

# Engines leave their large all-reduces to NCCL, and training runs depend on both.
steps: [nccl, engines, rccl, slingshot, pcie, compute, serving]

# collectives/presets, from the tables in DATA/collectives.
collectives:
  # Sweeps whose source_id begins so. The first machine is 14-27% slower than the A100 table's. The
  # second had a quarter of its NICs attached, and took longer over 64 MiB than over 128 MiB.
  leave_out: [a100x1, p5_8nic]
  # Each fit is a step. It sets, all at once, every figure that stands in one of its `presets`, is not
  # marked as measured, and has a start in the file beside that; `sections` narrows them to some
  # subsections. A figure is fitted to the rows of every system that takes it from that line.
  #
  # For each entry of `hold_out`, --validate repeats the fit without each group of rows, and predicts
  # those of them that have `grade`, `preset` and `least_nodes`. `by` is `preset`, `nodes` or `ranks`,
  # or names machines by the beginnings of their source_ids.
  fits:
    nccl:
      presets:
        a100: starts/ampere.yaml
        h100: starts/hopper.yaml
        h200: starts/hopper.yaml
        b200: starts/blackwell.yaml
        b300: starts/blackwell.yaml
        gb200: starts/blackwell.yaml
        gb300: starts/blackwell.yaml
        shared/transports: starts/transports.yaml
      tables: [tables/a100_nccl, tables/h100_nccl, tables/h200_nccl, tables/b200_nccl,
               tables/b300_nccl, tables/gb200_nccl, tables/gb300_nccl, sweeps]
      # Only this size, of rows that state one. Sums of bytes are slower, and Weft has no data types.
      element_bytes: 2
      hold_out:
        grade A machines:
          grade: A
          least_nodes: 2
          by:
            AWS p5: p5_
            the H100 cluster: [h100x10_, h100x1_g]
            Sophia: sophia_
            OCI GB200: oci_gb200_
            OCI GB300: oci_gb300_
    engines:
      presets:
        a100: starts/ampere.yaml
        h100: starts/hopper.yaml
        h200: starts/hopper.yaml
        b200: starts/blackwell.yaml
        b300: starts/blackwell.yaml
        gb200: starts/blackwell.yaml
        gb300: starts/blackwell.yaml
      sections: [trtllm-1.0, trtllm, vllm]
      tables: [tables/a100_trtllm, tables/h100_trtllm, tables/h200_trtllm, tables/b200_trtllm,
               tables/b300_trtllm, tables/gb200_trtllm, tables/gb300_trtllm, h200_allreduce,
               tables/a100_vllm, tables/h100_vllm, tables/h200_vllm, tables/b200_vllm,
               tables/b300_vllm, tables/gb200_vllm, tables/gb300_vllm]
    rccl:
      presets: {mi300x: starts/rccl.yaml}
      tables: [other_hardware/amd]
      hold_out:
        AMD machines:
          by: {AAC MI300X: aac8_, AAC MI325X: aac11_, AAC MI355X: aac14_, OCI MI355X: oci_mi355x_}
    slingshot:
      presets: {shared/slingshot: starts/slingshot.yaml, a100: starts/slingshot.yaml}
      tables: [other_hardware/slingshot, other_hardware/slingshot_a100]
      hold_out:
        Alps node counts: {by: nodes, preset: gh200, least_nodes: 2}
        Polaris node counts: {by: nodes, preset: a100-40gb}
        Slingshot machines:
          least_nodes: 2
          by: {Alps: alps_, Polaris: polaris_}
    pcie:
      presets: {shared/pcie: starts/pcie.yaml, l40s: starts/sockets.yaml}
      tables: [other_hardware/pcie]
      hold_out:
        PCIe GPU counts: {by: ranks}
        PCIe machines: {by: preset}

# models/presets/gpus and models/presets/stacks. A figure stands in the presets that `in` names, and
# is shared by all that inherit it from them.
compute:
  # First the kernels' efficiencies, from the tables of single kernels in DATA/kernels.
  kernels:
    tables:
      a100: [a100_gemm, a100_attention_fwd]
      h100: [h100_gemm, h100_attention_fwd]
      h200: [h200_gemm, h200_attention_fwd]
      b200: [b200_gemm, b200_attention_fwd, b200_train_gemm, b200_train_grouped_gemm]
      b300: [b300_gemm, b300_attention_fwd]
      gb200: [gb200_gemm, gb200_attention_fwd]
      gb300: [gb300_gemm, gb300_attention_fwd]
      l40s: [l40s_gemm]
      rtx_pro_6000: [rtx_pro_6000_gemm]
    fit:
      - in: [h100]
        start: {kernel_latency: 4us, group_latency: 4us, gemm_efficiency: 0.8, fp8_efficiency: 0.7,
                fp8_block_efficiency: 0.6, gemm_ramp: 100, gemm_tail: 0.3, gemm_exposed_memory: 0.2,
                attention_efficiency: 0.7, attention_ramp: 300, attention_softmax: 100,
                attention_tail: 1}
      - in: [a100]
        start: {kernel_latency: 4us, gemm_efficiency: 0.8, gemm_ramp: 100, gemm_exposed_memory: 0.2,
                attention_efficiency: 0.7, attention_ramp: 300, attention_tail: 1}
      - in: [b200]
        start: {gemm_efficiency: 0.8, fp8_efficiency: 0.7, fp8_block_efficiency: 0.6,
                fp4_efficiency: 0.6, gemm_ramp: 100, gemm_exposed_memory: 0.2,
                attention_efficiency: 0.7, attention_ramp: 300, attention_softmax: 100,
                attention_tail: 1}
      - in: [b300]
        start: {fp4_efficiency: 0.6, attention_efficiency: 0.7, attention_softmax: 100}
      - {in: [l40s], start: {kernel_latency: 4us, gemm_efficiency: 0.8, fp8_efficiency: 0.7}}
      - {in: [rtx_pro_6000], start: {gemm_efficiency: 0.8, fp8_efficiency: 0.7}}

  # Then power and software, in one fit to all the whole runs in DATA/training. It takes the rows
  # that `most_gpus` and `every` leave, and is repeated without each value of a table's `hold_out`
  # columns, and without each table.
  runs:
    tables:
      runs/b200_simumax: {hold_out: [model, seq_len, tp, pp], weight: 1.5}
      runs/nvidia_dgxc: {hold_out: [model], most_gpus: 256}
      runs/nvidia_bridge: {hold_out: [model]}
      runs/papers: {hold_out: [tp]}
      runs/vtrain_a100_multi: {hold_out: [tp], every: 2}
      runs/vtrain_a100_single: {hold_out: [tp], every: 5}
      runs/mosaic_fsdp: {hold_out: [model]}
      other_stacks/nanotron: {hold_out: [gpus]}
      other_stacks/torchtitan: {hold_out: [gpus]}
      other_stacks/nemo_long_context: {hold_out: [gpu]}
      other_stacks/amd_primus: {hold_out: [model]}
    fit:
      - in: [h100]
        start: {gemm_energy: 1.4pJ, fp8_energy: 0.8pJ, attention_energy: 1.2pJ,
                power_exponent: 0.5, multiprocessor_bandwidth: 26GB/s, speed_spread: 0.01,
                attention_backward_speed: 0.85, flash2_speed: 0.5, flash1_speed: 0.6}
      - {in: [b200], start: {fp8_energy: 0.5pJ}}
      - {in: [mi300x], start: {gemm_efficiency: 0.6, fp8_efficiency: 0.5}}
      - {in: [gb200, gb300], start: {host_slowness: 1.2}}
      - in: [megatron-core]
        start: {kernel_launch: 90us, expert_launch: 30us, sync_stall: 500us,
                micro_batch_overhead: 1ms, step_overhead: 10ms, expert_gemm_speed: 1,
                mx_gemm_speed: 1, fp4_gemm_speed: 1, quantization_speed: 1, optimizer_speed: 1,
                tp_overlap_slowdown: 0.2}
      - {in: [megatron-bridge], start: {quantization_speed: 1.2}}
      - {in: [megatron-2021], start: {kernel_launch: 50us, gemm_speed: 1, elementwise_speed: 0.8}}
      - in: [megatron-deepspeed]
        start: {collective_launch: 50us, collective_wait: 100us, step_overhead: 5ms,
                optimizer_speed: 1.2}
      - {in: [pytorch-fsdp], start: {kernel_launch: 40us, quantization_speed: 1}}
      - {in: [llm-foundry], start: {elementwise_speed: 0.8}}
      - {in: [nanotron], start: {step_overhead: 30ms}}
    # The slack gives the median run its reserved memory, and the margin nine runs in ten.
    memory:
      - {in: [megatron-core], start: {allocator_slack: 0.05}}
      - {in: [pytorch-fsdp], start: {allocator_slack: 0.1, allocator_margin: 0.1}}
    # The 80% range, from the errors of the rows that were held out.
    range:
      - {in: [megatron-core], start: {layout_error: 0.05, expert_error: 0.05, waiting_error: 0.05}}
      - {in: [megatron-2021], start: {layout_error: 0.05}}
      - {in: [pytorch-fsdp], start: {layout_error: 0.05}}
      - {in: [h100], start: {machine_error: 0.05}}
      - {in: [megatron-core], start: {software_error: 0.05}}

# What inference adds to models/presets/gpus, and models/presets/engines, in one fit to DATA/TABLE.csv.
# --validate repeats it without each series, and without each model.
serving:
  table: serving/runs
  fit:
    - in: [h100]
      start: {graph_latency: 2.5us, graph_gemm_latency: 4us, weight_efficiency: 0.85,
              inference_gemm_speed: 1, inference_exposed_memory: 0.2, widening_efficiency: 0.7,
              expert_efficiency: 0.9, expert_arithmetic_speed: 0.4, expert_padding: 32,
              expert_skew: 1}
    - in: [b200]
      start: {weight_efficiency: 0.85, expert_arithmetic_speed: 0.5, inference_gemm_speed: 1}
    - in: [vllm]
      start: {launch_time: 30us, expert_launch_time: 50us, exchange_wait: 2us, step_gap: 200us,
              step_host_time: 1000us, request_host_time: 15us, intake_time: 2000us,
              tokenize_time: 2us, chunk_time: 40us, response_time: 3000us}
    - in: [sglang]
      start: {launch_time: 30us}
    - in: [trtllm]
      start: {launch_time: 30us, step_gap: 200us}
