#pragma once

// The keys of `kind: training`. Those that are bound to a member are read after the others.

#include <array>
#include <string_view>
#include <vector>

#include "models/kernels/profile_keys.hpp"
#include "models/steps/execution_keys.hpp"
#include "workload/training/job.hpp"

namespace weft::workload {

inline constexpr std::array<std::string_view, 3> gradient_type_names{"fp32", "bf16", "fp16"};
inline constexpr std::array<std::string_view, 2> moment_type_names{"fp32", "bf16"};
inline constexpr std::array<std::string_view, 2> dispatch_type_names{"bf16", "fp8"};

/// One name, a list of them, or "none", which is the default.
template <class Enum, std::size_t N>
Type<std::vector<Enum>> set_type(const std::array<std::string_view, N>& names) {
  const Type<std::vector<Enum>> some = type::one_or_more(type::choice<Enum>(names));
  return {{form::any_of({form::words({"none"}), some.traits.form}), Value::list()},
          [read = some.read](const Field& given) {
            return given.is_scalar() && given.text() == "none" ? std::vector<Enum>() : read(given);
          }};
}

using RankOrder = std::array<models::Dimension, 4>;
Type<RankOrder> rank_order_type();
Type<models::Dimension> across_sites_type();

struct ParallelKeys : KeysOf<models::Layout> {
  using Layout = models::Layout;
  Key<int> tp = add("tp", models::degree_type(), "Tensor parallelism", &Layout::tp);
  Key<int> cp = add("cp", models::degree_type(), "Context parallelism", &Layout::cp);
  Key<int> dp = add("dp", type::integer(1, topology::Cluster::max_gpus),
                    "Data parallelism, which is checked if given");
  Key<int> pp = add("pp", models::degree_type(), "Pipeline stages", &Layout::pp);
  Key<int> vp = add("vp", models::degree_type(),
                    "Virtual stages: chunks of the model on each pipeline stage", &Layout::vp);
  Key<int> ep = add("ep", models::degree_type(), "Expert parallelism", &Layout::ep);
  Key<int> etp =
      add("etp", models::degree_type(), "Tensor parallelism inside experts", &Layout::etp);
  Key<RankOrder> order =
      add("order", rank_order_type(),
          "How ranks are numbered, from the fastest-varying. Experts regroup each stage's ranks as "
          "etp, ep, expert data; by default [tp, cp, dp, pp]",
          &Layout::order);
  Key<models::Dimension> across_sites = add("across_sites", across_sites_type(),
                                            "The dimension that crosses between sites; by default "
                                            "pp, or dp if the sites do not divide that");
};

struct TrainingMoeKeys : KeysOf<models::ExpertRouting> {
  using Routing = models::ExpertRouting;
  Key<models::Dispatcher> dispatcher =
      add("dispatcher", models::dispatcher_type(), models::dispatcher_help, &Routing::dispatcher);
  Key<double> capacity_factor =
      add("capacity_factor", type::number(0, 64).or_else(0),
          "Pads or cuts each expert to this multiple of its share. 0 drops no token",
          &Routing::capacity_factor);
  Key<double> skew = add("skew", models::skew_type(), models::skew_help, &Routing::skew);
  Key<int> nodes_per_token = add("nodes_per_token", type::integer(0).or_else(0),
                                 "The most NVLink domains that one token visits, which lessens the "
                                 "traffic of deepep; 0 for the model's own limit",
                                 &Routing::nodes_per_token);
  Key<std::size_t> dispatch_dtype =
      add("dispatch_dtype", type::one_of(dispatch_type_names).or_else("bf16"),
          "Of tokens on their way to an expert, and of the gradients that follow them");
};

struct TrainingKeys : WorkloadKeys<KeysOf<TrainingJob>> {
  Key<models::Model> model = add("model", models::model_type(), models::model_help);
  Key<models::StackProfile> stack =
      add("stack", models::stack_type(), "The training software, by name or with overrides");
  Key<models::AttentionKernel> attention_kernel =
      add("attention_kernel", type::choice<models::AttentionKernel>(models::attention_kernel_names),
          "The attention kernel: fused is cuDNN or FlashAttention-3; sdpa is PyTorch's choice, "
          "flash2 before Blackwell and then fused; fused_softmax and unfused put all scores "
          "through memory, and differ only in an eager stack; by default the stack's");
  Key<bool> fused_norm = add("fused_norm", type::flag(),
                             "Whether an RMS norm is one kernel; by default as in the stack");
  Key<bool> compiled =
      add("compiled", type::flag().or_else(false),
          "Whether torch.compile fuses each layer's norms, rotary embeddings and activations");
  Key<int> seq_length = add("seq_length", type::integer(1, 1 << 26), "Tokens in a sequence");
  Key<int> micro_batch =
      add("micro_batch", type::integer(1, 1 << 20).or_else(1), "Sequences in one pass");
  Key<int> global_batch =
      add("global_batch", type::integer(1), "Sequences in a step, over all GPUs");
  Key<models::Precision> precision = add("precision", models::precision_type(),
                                         "The number format of the layers' linear GEMMs; fp8_cs is "
                                         "current scaling. One that the GPU lacks is refused");
  Key<Field> parallel = add("parallel", type::section<ParallelKeys>().or_else(Value::map()),
                            "Degrees of parallelism. Data parallelism takes the remaining GPUs");
  Key<bool> sequence_parallel = add("sequence_parallel", type::flag(),
                                    "Whether tensor-parallel ranks also split the sequence between "
                                    "GEMMs; by default whenever tp is above 1");
  Key<models::ContextExchange> context_exchange =
      add("context_exchange",
          type::choice<models::ContextExchange>(models::context_exchange_names).or_else("ring"),
          "How context-parallel ranks share keys and values. Llama 3 used all_gather; alltoall "
          "needs key/value heads divisible by tp x cp");
  Key<Field> schedule = add("schedule", schedule_type(), schedule_help);
  Key<Field> pipeline_layout =
      add("pipeline_layout", pipeline_layout_type(),
          "The layers of each chunk, by a rule, as a list, or in Megatron's notation");
  Key<Sharding> data_parallel =
      add("data_parallel", type::choice<Sharding>(sharding_names),
          "What data-parallel ranks divide among them: nothing (ddp), the optimizer's state "
          "(zero1), gradients too (zero2), or weights too (fsdp); by default the stack's first, "
          "which for Megatron is zero1");
  Key<int> shard_size = add("shard_size", type::integer(1),
                            "Ranks that share one copy of the sharded state. Fewer makes sharding "
                            "hybrid; by default dp x cp");
  Key<std::size_t> grad_dtype = add("grad_dtype", type::one_of(gradient_type_names).or_else("fp32"),
                                    "Of accumulated gradients");
  Key<std::size_t> optimizer_dtype =
      add("optimizer_dtype", type::one_of(moment_type_names).or_else("fp32"),
          "Of Adam's two moments. Master weights stay in fp32");
  Key<bool> fp8_param_gather =
      add("fp8_param_gather", type::flag().or_else(true),
          "In FP8 or FP4, whether quantized weights replace the 16-bit ones, in memory and when "
          "gathered. Megatron keeps both unless it is told otherwise");
  Key<bool> fp8_activation_inputs =
      add("fp8_activation_inputs", type::flag().or_else(false),
          "Whether the inputs of activation functions are saved in 8 bits");
  Key<Field> moe = add("moe", type::section<TrainingMoeKeys>(), "How tokens reach their experts");
  Key<std::vector<Overlap>> overlap =
      add("overlap", set_type<Overlap>(overlap_names),
          "Communication that runs beside compute. FSDP always prefetches; by default none");
  Key<std::vector<models::Recompute>> recompute =
      add("recompute", set_type<models::Recompute>(models::recompute_names),
          "What is run again in the backward pass rather than saved: everything (full), "
          "torchtitan's choice (selective_op), or the parts listed; by default none");
  Key<int> recompute_layers =
      add("recompute_layers", type::integer(1),
          "With full recomputation, how many of each chunk's first layers; by default all");
  Key<int> offload_layers =
      add("offload_layers", type::integer(0).or_else(0),
          "How many of each chunk's first layers keep their activations in host memory");
  Key<bool> fused_cross_entropy = add("fused_cross_entropy", type::flag(),
                                      "Whether the loss is one kernel; by default as in the stack");
  Key<std::vector<models::GraphScope>> cuda_graph =
      add("cuda_graph", set_type<models::GraphScope>(models::graph_scope_names),
          "Kernels that run in a CUDA graph, and so cost the host nothing; by default none",
          &TrainingJob::cuda_graph);
};

}  // namespace weft::workload
