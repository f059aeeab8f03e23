#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/kernels/kernel_table.hpp"
#include "models/kernels/profiles.hpp"
#include "models/sharding/layout.hpp"

namespace weft::models {

/// Megatron's names for the parts of a layer that can be run again rather than saved.
enum class Recompute : std::uint8_t {
  full,
  core_attn,
  layernorm,
  mla_up_proj,
  mlp,
  mlp_act,
  moe,
  moe_act,
  shared_experts,
  /// torchtitan's: a layer keeps what is dearest to run again.
  selective_op
};
inline constexpr std::array<std::string_view, 10> recompute_names{
    "full",    "core_attn", "layernorm", "mla_up_proj",    "mlp",
    "mlp_act", "moe",       "moe_act",   "shared_experts", "selective_op"};

enum class ContextExchange : std::uint8_t { ring, alltoall, all_gather };
inline constexpr std::array<std::string_view, 3> context_exchange_names{"ring", "alltoall",
                                                                        "all_gather"};

/// What a CUDA graph can replay without the host: the whole step, or a part of each layer.
enum class GraphScope : std::uint8_t { full, attn, mlp, moe_router };
inline constexpr std::array<std::string_view, 4> graph_scope_names{"full", "attn", "mlp",
                                                                   "moe_router"};

/// The last is only for inference: every rank of a stage gets all of its tokens.
enum class Dispatcher : std::uint8_t { alltoall, deepep, all_gather };
inline constexpr std::array<std::string_view, 3> inference_dispatcher_names{"alltoall", "deepep",
                                                                            "all_gather"};
inline constexpr std::array<std::string_view, 2> dispatcher_names{"alltoall", "deepep"};

/// Whether the GEMMs of a layer's experts gather their own rows and apply the activation, or take
/// rows that other kernels have sorted. `grouped` ones do that at near a dense GEMM's rate.
enum class ExpertKernel : std::uint8_t { fused, sorted, grouped };
inline constexpr std::array<std::string_view, 3> expert_kernel_names{"fused", "sorted", "grouped"};

struct ExpertRouting {
  Dispatcher dispatcher = Dispatcher::alltoall;
  /// Every expert is padded or cut to this multiple of its fair share. Zero drops no token.
  double capacity_factor = 0;
  /// The standard deviation of the logarithm of an expert's popularity.
  double skew = 0;
  std::uint64_t seed = 1;
  /// Of each value on its way to an expert. It comes back in 16 bits.
  double dispatch_bytes = 2;
  /// The most NVLink domains that a token visits. Zero leaves it to the model's own groups.
  int nodes_per_token = 0;
  // These two are only for inference.
  ExpertKernel kernel = ExpertKernel::fused;
  /// Further copies of the most popular experts, which even the ranks' loads.
  int redundant_experts = 0;
};

/// How layers run: all that their cost depends on, besides the model and the batch.
struct Execution {
  GpuProfile gpu;
  StackProfile stack;
  KernelTable measured_kernels;
  Precision precision = Precision::bf16;
  /// Whether matrices are as the model's checkpoint stores them, whatever the precision.
  bool keeps_checkpoint_formats = false;
  std::vector<GraphScope> cuda_graph;
  /// Of each key or value that is kept for later tokens.
  double cache_value_bytes = 2;
  /// Whether a layer with a window keeps only that.
  bool trims_cache = true;

  Layout layout;
  bool sequence_parallel = false;
  /// Whether tensor-parallel collectives run beside slices of their GEMM.
  bool pipelines_tp = false;
  /// Whether the kernel of a tensor group's all-reduce also does the next norm.
  bool fuses_all_reduce = false;
  ContextExchange context_exchange = ContextExchange::ring;
  ExpertRouting routing;

  /// Whether a backward pass follows. The rest matters only if one does.
  bool has_backward = false;
  std::vector<Recompute> recompute;
  double gradient_bytes = 4;
  /// Whether a reduce-scatter adds up the gradients of micro-batches, so that no rank has to.
  bool shards_gradients = false;
  /// Whether weight gradients may be a pass of their own.
  bool defers_weight_gradients = false;
  bool fused_cross_entropy = true;
  /// Whether the inputs of activation functions are saved in 8 bits.
  bool fp8_activation_inputs = false;

  [[nodiscard]] bool recomputes(Recompute part) const {
    return std::ranges::find(recompute, part) != recompute.end();
  }
  [[nodiscard]] bool graphs(GraphScope scope) const {
    return std::ranges::find(cuda_graph, scope) != cuda_graph.end();
  }
  /// Whether one kernel runs all of a rank's experts, with what lies between their two products.
  /// Inference engines do so, and a graph of a whole step must unless the experts are padded: it
  /// cannot wait for the host to learn their sizes.
  [[nodiscard]] bool fuses_experts() const {
    return !has_backward || (graphs(GraphScope::full) && routing.capacity_factor == 0);
  }
  /// Into how many parts a tensor group divides its tokens between GEMMs.
  [[nodiscard]] int sequence_shards() const { return sequence_parallel ? layout.tp : 1; }
};

}  // namespace weft::models
