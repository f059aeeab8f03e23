# How tools/refit/refit fits the presets. Each figure here or in starts/ is where a fit starts, and
# where it stays if the measurements say nothing of it.
version: 1

# Engines leave their large all-reduces to NCCL, and training runs depend on both.
steps: [nccl, engines, rccl, slingshot, pcie, compute]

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

# models/presets/gpus and models/presets/stacks, from DATA/kernels and DATA/training/runs.
compute:
  # First, each GPU's kernel efficiencies, from tables of single kernels.
  kernels:
    start:
      kernel_latency: 4us
      gemm_efficiency: 0.8
      fp8_efficiency: 0.7
      fp8_block_efficiency: 0.6
      fp4_efficiency: 0.6
      gemm_ramp: 100
      gemm_tail: 0.3
      gemm_exposed_memory: 0.2
      group_latency: 4us
      attention_efficiency: 0.7
      attention_ramp: 300
      attention_softmax: 100
      attention_tail: 1
      attention_backward_speed: 0.85
      sustained_clock: 0.85
      sustained_clock_quantized: 0.85
      sustained_clock_attention: 1
    fits:
      - {gpus: [a100, a100-40gb], tables: [a100_gemm, a100_attention_fwd]}
      - {gpus: [h100], tables: [h100_gemm, h100_attention_fwd]}
      - {gpus: [h200], tables: [h200_gemm, h200_attention_fwd]}
      - {gpus: [b200], tables: [b200_gemm, b200_attention_fwd, b200_train_gemm, b200_train_grouped_gemm]}
      - {gpus: [b300], tables: [b300_gemm, b300_attention_fwd]}
      - {gpus: [gb200], tables: [gb200_gemm, gb200_attention_fwd]}
      - {gpus: [gb300, vr200], tables: [gb300_gemm, gb300_attention_fwd]}

  # Figures that no table determines, in place of what the kernel fits leave.
  assumed:
    # Only mixtures of experts were published in 16 bits on these. Under a power limit, 16-bit GEMMs
    # are taken to hold about half the FP8 rate that their dense runs show, as on H100.
    - {owners: [b300, gb200, gb300, vr200], start: {sustained_clock: 0.8}}

  # Then sustained clocks and software, from whole runs, one stage after another. Owners that are
  # listed together share one value. A stage fits the rows that `most_gpus` and `every` leave, and
  # --validate refits it without each value of the `hold_out` columns in turn.
  runs:
    - tables: [nvidia_dgxc]
      most_gpus: 256
      hold_out: [model]
      fit:
        - owners: [h100, h200]
          start: {sustained_clock: 0.85, sustained_clock_quantized: 0.85, sustained_clock_attention: 1}
        - owners: [a100, a100-40gb, h100, h200, b200, b300, gb200, gb300, vr200]
          start: {speed_spread: 0.01}
        - owners: [megatron-core, nemo, megatron-bridge]
          start: {tp_overlap_slowdown: 0.2}
        - owners: [megatron-core, nemo]
          start: {quantization_speed: 1}
        - owners: [nemo]
          start: {step_overhead: 10ms, elementwise_speed: 1}

    - tables: [b200_simumax]
      hold_out: [model, seq_len, tp, pp]
      fit:
        - owners: [b200]
          start: {sustained_clock: 0.7, sustained_clock_attention: 1}
        - owners: [megatron-core]
          start:
            kernel_launch: 60us
            collective_launch: 300us
            micro_batch_overhead: 2ms
            step_overhead: 10ms
            elementwise_speed: 1
            optimizer_speed: 1
            expert_gemm_speed: 1

    - tables: [nvidia_bridge]
      hold_out: [model]
      fit:
        - owners: [b200, b300]
          start: {sustained_clock_quantized: 0.85}
        - owners: [gb200]
          start: {sustained_clock_quantized: 0.85}
        - owners: [gb300, vr200]
          start: {sustained_clock_quantized: 0.85}
        - owners: [b300, gb200, gb300, vr200]
          start: {sustained_clock_attention: 0.85}
        - owners: [gb200, gb300, vr200]
          start: {host_slowness: 1}
        - owners: [megatron-core, nemo, megatron-bridge]
          start: {mx_gemm_speed: 1, fp4_gemm_speed: 1}
        - owners: [megatron-bridge]
          start:
            kernel_launch: 60us
            expert_launch: 15us
            sync_stall: 500us
            elementwise_speed: 1
            quantization_speed: 1
            routing_speed: 1

    - tables: [papers, vtrain_a100_multi, vtrain_a100_single]
      every: {vtrain_a100_multi: 2, vtrain_a100_single: 5}
      hold_out: [tp]
      fit:
        - owners: [a100, a100-40gb]
          start: {sustained_clock: 0.95}
        - owners: [megatron-2021]
          start: {elementwise_speed: 1, gemm_speed: 1}
        - owners: [megatron-deepspeed]
          start:
            kernel_launch: 50us
            collective_launch: 50us
            collective_wait: 100us
            sync_stall: 500us
            micro_batch_overhead: 2ms
            step_overhead: 10ms
            elementwise_speed: 1
            optimizer_speed: 1
            attention_speed: 1

    - tables: [mosaic_fsdp]
      hold_out: [model]
      fit:
        - owners: [h100, h200]
          start: {flash2_speed: 0.6}
        - owners: [pytorch-fsdp]
          start:
            step_overhead: 10ms
            gemm_speed: 1
            attention_speed: 1
            elementwise_speed: 1
            quantization_speed: 1
            collective_slowdown: 0.15
