#include "models/steps/step_maker.hpp"

#include <cmath>

#include "models/kernels/inference_costs.hpp"

namespace weft::models {
namespace {

// Fused attention also prepares its arguments and statistics, and picks a backend.
constexpr int attention_launches = 3;
// A collective gets its buffer, orders its stream after the kernels', and is waited for.
constexpr int collective_launches = 3;

double gemm_speed(const StackProfile& stack, const GemmShape& shape, KernelKind kind) {
  if (kind == KernelKind::attention) return stack.attention_speed;
  double speed = stack.gemm_speed * (shape.grouped ? stack.expert_gemm_speed : 1);
  if (shape.precision == Precision::fp8_mx) speed *= stack.mx_gemm_speed;
  if (shape.precision == Precision::nvfp4) speed *= stack.fp4_gemm_speed;
  return speed;
}

/// Over the GPU's best attention.
double kernel_speed(const GpuProfile& gpu, AttentionKernel kernel) {
  if (kernel == AttentionKernel::flash1) return gpu.flash2_speed * gpu.flash1_speed;
  // PyTorch's own choice is cuDNN from Blackwell on.
  const bool is_flash2 = kernel == AttentionKernel::flash2 ||
                         (kernel == AttentionKernel::sdpa && !gpu.has_microscaling());
  return is_flash2 ? gpu.flash2_speed : 1;
}

double streaming_speed(const StackProfile& stack, KernelKind kind) {
  if (kind == KernelKind::optimizer) return stack.optimizer_speed;
  if (kind == KernelKind::routing) return stack.routing_speed;
  return kind == KernelKind::quantization ? stack.quantization_speed : stack.elementwise_speed;
}

collectives::Collective to_collective(const UnevenExchange& exchange) {
  const std::size_t members = exchange.shares.size();
  const double piece = exchange.bytes / static_cast<double>(members);
  auto pairs = std::make_shared<collectives::PairSizes>(members, std::vector<Bytes>(members));
  Bytes largest;
  for (std::size_t from = 0; from < members; ++from) {
    Bytes total;
    for (std::size_t to = 0; to < members; ++to) {
      (*pairs)[from][to] = Bytes::rounded(piece * exchange.shares[exchange.outward ? to : from]);
      total += (*pairs)[from][to];
    }
    largest = std::max(largest, total);
  }
  return {.operation = collectives::Operation::alltoall,
          .size = largest,
          .pair_sizes = std::move(pairs)};
}

}  // namespace

Time StepMaker::host_time(double seconds) const {
  const bool graphed = execution_->graphs(GraphScope::full) || execution_->graphs(scope_);
  return graphed ? Time() : Time::from_seconds(seconds * execution_->gpu.host_slowness);
}

Time StepMaker::measured_or(const KernelShape& shape, double fitted_seconds) {
  const std::optional<double> measured = execution_->measured_kernels.seconds(shape);
  if (measured) used_measured_kernel_ = true;
  return Time::from_seconds(measured.value_or(fitted_seconds));
}

std::vector<std::string> StepMaker::warnings() const {
  std::vector<std::string> all = execution_->measured_kernels.warnings;
  if (!execution_->measured_kernels.empty() && !used_measured_kernel_) {
    all.emplace_back("no row of compute.kernel_tables has the shape of a kernel in this step");
  }
  return all;
}

Steps StepMaker::gemm(const std::string& name, const GemmShape& shape, KernelKind kind) {
  const StackProfile& stack = execution_->stack;
  if (!execution_->has_backward) {
    const bool of_experts = kind == KernelKind::expert_gemm;
    const GpuProfile& gpu = execution_->gpu;
    const double expert_speed = execution_->routing.kernel == ExpertKernel::grouped
                                    ? gpu.grouped_arithmetic_speed
                                    : gpu.expert_arithmetic_speed;
    const double seconds = inference_gemm_seconds(
        gpu, shape, of_experts ? std::optional(expert_speed) : std::nullopt, pace_);
    const double launch = stack.kernel_launch + (of_experts ? stack.expert_launch : 0);
    return {step::Kernel{name, kind, measured_or(shape, seconds), host_time(launch)}};
  }
  const double speed = pace_ * gemm_speed(stack, shape, kind);
  const double launch =
      stack.kernel_launch + (shape.grouped ? shape.count * stack.expert_launch : 0);
  return {step::Kernel{
      name, kind, measured_or(shape, gemm_seconds(execution_->gpu, shape, Clock::sustained, speed)),
      host_time(launch)}};
}

Steps StepMaker::attention(const std::string& name, const AttentionShape& shape) {
  const StackProfile& stack = execution_->stack;
  const Time launch = host_time(attention_launches * stack.kernel_launch);
  const bool in_fp8 = execution_->cache_value_bytes < 2;
  if (!execution_->has_backward && !shape.causal) {
    const double seconds = cache_attention_seconds(execution_->gpu, shape, in_fp8, pace_);
    return {step::Kernel{name, KernelKind::attention, Time::from_seconds(seconds), launch}};
  }
  const double relative = kernel_speed(execution_->gpu, stack.attention);
  const double speed =
      pace_ * stack.attention_speed * relative * (in_fp8 ? execution_->gpu.fp8_attention_speed : 1);
  // A slower inner loop does not lengthen a tile's set-up, which is then worth fewer keys.
  GpuProfile gpu = execution_->gpu;
  gpu.attention_ramp *= stack.attention_speed * relative;
  return {step::Kernel{name, KernelKind::attention,
                       measured_or(shape, attention_seconds(gpu, shape, Clock::sustained, speed)),
                       launch}};
}

Steps StepMaker::streaming(const std::string& name, KernelKind kind, double bytes,
                           int kernels) const {
  if (bytes == 0) return {};
  const auto seconds = kind == KernelKind::optimizer ? streaming_seconds : elementwise_seconds;
  const double each =
      execution_->has_backward
          ? seconds(execution_->gpu, bytes / kernels, streaming_speed(execution_->stack, kind))
          : small_kernel_seconds(execution_->gpu, bytes / kernels);
  return {step::Kernel{name, kind, Time::from_seconds(kernels * each),
                       host_time(kernels * execution_->stack.kernel_launch)}};
}

Steps StepMaker::start(const std::string& name, Axis axis, collectives::Operation operation,
                       double bytes, int lane) const {
  if (execution_->layout.group_size(axis) == 1) return {};
  const StackProfile& stack = execution_->stack;
  const double launch = stack.collective_launch < 0 ? collective_launches * stack.kernel_launch
                                                    : stack.collective_launch;
  // An engine's ranks drift apart inside a graph too.
  const Time wait = execution_->has_backward
                        ? host_time(stack.collective_wait)
                        : Time::from_seconds(stack.collective_wait * execution_->gpu.host_slowness);
  const bool sends = operation == collectives::Operation::sendrecv;
  return {step::Start{.name = name,
                      .axis = axis,
                      .operation = operation,
                      .size = Bytes::rounded(std::ceil(bytes)),
                      .slowdown = sends ? stack.send_slowdown : stack.collective_slowdown,
                      .launch = host_time(launch),
                      .wait = wait,
                      .lane = lane}};
}

Steps StepMaker::start_uneven(const std::string& name, Axis axis, const UnevenExchange& exchange) {
  Steps steps = start(name, axis, collectives::Operation::alltoall, exchange.bytes);
  if (steps.empty() || exchange.shares.empty()) return steps;
  const auto [entry, is_new] = uneven_.try_emplace(exchange);
  if (is_new) entry->second = to_collective(exchange);
  auto& started = std::get<step::Start>(steps.front());
  started.size = entry->second.size;
  started.pair_sizes = entry->second.pair_sizes;
  return steps;
}

Steps StepMaker::finish(Axis axis, int lane) const {
  if (execution_->layout.group_size(axis) == 1) return {};
  return {step::Finish{axis, lane}};
}

Steps StepMaker::sync(const std::string& name, double host_seconds) const {
  const Time stall = host_time(execution_->stack.sync_stall + host_seconds);
  if (stall == Time()) return {};
  return {step::Sync{name, stall}};
}

}  // namespace weft::models
