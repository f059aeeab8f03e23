#pragma once

#include "core/columns.hpp"

namespace weft::analysis {

inline const Table::Names run_telling_columns{"gbs", "real_ms", "global_batch",
                                              "global_batch_size"};

/// The columns of a table of training runs, which docs/training.md explains.
inline constexpr ColumnUses run_columns{
    .used =
        "run_id grade software gpu gpus nodes gpus_per_node microbatches nics_per_node nic_gbps "
        "transport gpu_memory_gib "
        "gpu_memory_gb_per_s power_limit_w fused_norm compiled status real_reserved_gib "
        "reserved_rank0_gib alloc_last_rank_gib "
        "model layers hidden ffn heads kv_heads head_dim vocab vocab_padded mlp dense_layers "
        "experts topk "
        "expert_ffn shared_expert_ffn q_lora kv_lora qk_nope_dim qk_rope_dim v_head_dim "
        "sliding_window "
        "mtp_layers full_attention_every tied_embeddings rotary norm_bias linear_bias "
        "attention_sinks "
        "clamped_activation qk_norm seq_len gbs mbs tp cp dp pp vp ep etp sequence_parallel "
        "cp_comm "
        "pp_layout dp_mode shard_size precision grad_dtype fused_ce overlap_tp overlap_grad_reduce "
        "overlap_param_gather overlap_p2p overlap_moe_a2a recompute recompute_layers "
        "cpu_offload_layers "
        "cuda_graph moe_dispatcher moe_balance attention_kernel dropout real_ms real_alloc_gib",
    .remarks =
        "network real_ms_basis tokens_per_s_per_gpu tflops_per_gpu mfu_pct "
        "reported_mem_gb repeat_ms other_sim other_sim_ms "
        "other_sim_alloc_gib source config_source date url",
    .synonyms =
        "tensor_parallel=tp tp_size=tp tensor_parallel_size=tp tensor_model_parallel_size=tp "
        "pipeline_parallel=pp pp_size=pp pipeline_parallel_size=pp pipeline_model_parallel_size=pp "
        "context_parallel=cp cp_size=cp context_parallel_size=cp "
        "expert_parallel=ep ep_size=ep expert_parallel_size=ep expert_model_parallel_size=ep "
        "dp_size=dp data_parallel_size=dp vpp=vp vp_size=vp "
        "micro_batch=mbs micro_batch_size=mbs global_batch=gbs global_batch_size=gbs "
        "seq_length=seq_len sequence_length=seq_len num_gpus=gpus world_size=gpus "
        "num_layers=layers "
        "hidden_size=hidden ffn_hidden_size=ffn num_attention_heads=heads "
        "num_query_groups=kv_heads "
        "vocab_size=vocab num_experts=experts top_k=topk moe_router_topk=topk kv_channels=head_dim "
        "moe_ffn_hidden_size=expert_ffn moe_shared_expert_intermediate_size=shared_expert_ffn "
        "virtual_pipeline_model_parallel_size=vp expert_tensor_parallel_size=etp "
        "sp=sequence_parallel "
        "recompute_num_layers=recompute_layers recompute_granularity=recompute "
        "moe_token_dispatcher_type=moe_dispatcher q_lora_rank=q_lora kv_lora_rank=kv_lora "
        "mtp_num_layers=mtp_layers num_nodes=nodes nnodes=nodes nproc_per_node=gpus_per_node",
    .setting_words =
        "parallel parallelism tp pp cp dp ep etp vp vpp batch mbs gbs seq sequence layers hidden "
        "heads "
        "experts ffn vocab recompute checkpointing overlap precision dtype fp8 bf16 zero fsdp "
        "shard "
        "moe router optimizer embeddings channels schedule offload nic nics bandwidth nvlink "
        "fabric oversubscription cluster workload "
        "compute",
    .not_modelled = "deterministic"};

}  // namespace weft::analysis
