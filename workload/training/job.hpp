#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/architecture/model.hpp"
#include "models/kernels/kernel_table.hpp"
#include "models/kernels/profiles.hpp"
#include "models/sharding/chunks.hpp"
#include "models/sharding/layout.hpp"
#include "workload/program/kinds.hpp"
#include "workload/training/schedules/schedule.hpp"

namespace weft::workload {

/// What the data-parallel ranks divide: nothing, then optimizer state, gradients and weights.
enum class Sharding : std::uint8_t { ddp, zero1, zero2, fsdp };
inline constexpr std::array<std::string_view, 4> sharding_names{"ddp", "zero1", "zero2", "fsdp"};

enum class Overlap : std::uint8_t { tp, grad_reduce, param_gather, p2p, moe_a2a };
inline constexpr std::array<std::string_view, 5> overlap_names{"tp", "grad_reduce", "param_gather",
                                                               "p2p", "moe_a2a"};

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
  shared_experts
};
inline constexpr std::array<std::string_view, 9> recompute_names{
    "full",    "core_attn", "layernorm", "mla_up_proj",   "mlp",
    "mlp_act", "moe",       "moe_act",   "shared_experts"};

enum class ContextExchange : std::uint8_t { ring, alltoall };
inline constexpr std::array<std::string_view, 2> context_exchange_names{"ring", "alltoall"};

/// What a CUDA graph can replay without the host: the whole step, or a part of each layer.
enum class GraphScope : std::uint8_t { full, attn, mlp, moe_router };
inline constexpr std::array<std::string_view, 4> graph_scope_names{"full", "attn", "mlp",
                                                                   "moe_router"};

enum class Dispatcher : std::uint8_t { alltoall, deepep };
inline constexpr std::array<std::string_view, 2> dispatcher_names{"alltoall", "deepep"};

struct ExpertRouting {
  Dispatcher dispatcher = Dispatcher::alltoall;
  /// Every expert is padded or cut to this multiple of its fair share. Zero drops no token.
  double capacity_factor = 0;
  /// The standard deviation of the logarithm of an expert's popularity.
  double skew = 0;
  std::uint64_t seed = 1;
  /// Of each value on its way to an expert. It comes back in 16 bits.
  double dispatch_bytes = 2;
};

/// A checked description of one training step.
struct TrainingJob {
  models::Model model;
  models::GpuProfile gpu;
  models::StackProfile stack;
  models::KernelTable measured_kernels;

  int seq_length = 1;
  int micro_batch = 1;
  int micro_batches = 1;
  models::Precision precision = models::Precision::bf16;
  double gradient_bytes = 4;

  models::Layout layout;
  std::vector<models::Chunk> chunks;
  const PipelineSchedule* schedule = nullptr;
  bool sequence_parallel = false;
  ContextExchange context_exchange = ContextExchange::ring;
  Sharding sharding = Sharding::zero1;
  ExpertRouting routing;

  std::vector<Overlap> overlap;
  std::vector<Recompute> recompute;
  int recompute_layers = 0;  ///< How many of each chunk's first layers are recomputed in full.
  int offload_layers = 0;    ///< How many of them keep their activations in host memory.
  bool fused_cross_entropy = true;
  std::vector<GraphScope> cuda_graph;

  [[nodiscard]] bool overlaps(Overlap what) const {
    return std::ranges::find(overlap, what) != overlap.end();
  }
  [[nodiscard]] bool recomputes(Recompute part) const {
    return std::ranges::find(recompute, part) != recompute.end();
  }
  [[nodiscard]] bool graphs(GraphScope scope) const {
    return std::ranges::find(cuda_graph, scope) != cuda_graph.end();
  }
  /// The tokens of one micro-batch that a rank's GEMMs see,
  [[nodiscard]] double tokens() const {
    return static_cast<double>(micro_batch) * seq_length / layout.cp;
  }
  /// and those that it holds between them.
  [[nodiscard]] double own_tokens() const { return tokens() / (sequence_parallel ? layout.tp : 1); }
};

/// Reads and checks the `workload` and `compute` sections. Throws InputError.
TrainingJob read_training_job(const WorkloadInput& input);
/// Its two halves, for trying many layouts: the model, the stack and the GPU,
TrainingJob read_training_subject(const WorkloadInput& input);
/// and all the rest.
void read_training_step(const Field& section, const topology::Cluster& cluster, TrainingJob& job);
/// Reads the `precision` key, which the job's GPU must support.
void read_precision(const Field& section, TrainingJob& job);

/// The programs of every rank for one step.
Workload generate_training_step(const TrainingJob& job);

}  // namespace weft::workload
