#include "models/kernels/profiles.hpp"

#include <vector>

#include "core/field.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

/// Checks the section's keys against `keys` and the fitted parameters, and reads the latter.
template <class Profile>
Profile read_fitted(const Field& section, std::span<const FittedParameter<Profile>> parameters,
                    std::vector<std::string_view> keys) {
  for (const auto& parameter : parameters) keys.push_back(parameter.key);
  section.allow_keys(keys);
  Profile profile;
  for (const auto& parameter : parameters) {
    const Field field = section[parameter.key];
    profile.*parameter.member =
        parameter.is_time ? field.time().seconds() : field.number(parameter.least, parameter.most);
  }
  return profile;
}

}  // namespace

Value parse_with_ancestors(const PresetShelf& shelf, const Preset& preset) {
  Value document = preset.parse();
  if (const Field like = Field(document)["like"]; like.present()) {
    document.fill_from(parse_with_ancestors(shelf, shelf.named_by(like)));
  }
  return document;
}

double GpuProfile::peak_flops(Precision precision) const {
  if (!is_quantized(precision)) return bf16_tflops * 1e12;
  return (precision == Precision::nvfp4 ? fp4_tflops : fp8_tflops) * 1e12;
}

std::span<const FittedParameter<GpuProfile>> gpu_parameters() {
  using P = GpuProfile;
  static constexpr auto parameters = std::to_array<FittedParameter<P>>({
      {"kernel_latency", &P::kernel_latency, 0, 1e-4, true},
      {"memory_efficiency", &P::memory_efficiency, 0.05, 1},
      {"gemm_efficiency", &P::gemm_efficiency, 0.05, 1},
      {"fp8_efficiency", &P::fp8_efficiency, 0.05, 1},
      {"fp8_block_efficiency", &P::fp8_block_efficiency, 0.05, 1},
      {"fp4_efficiency", &P::fp4_efficiency, 0.05, 1},
      {"gemm_ramp", &P::gemm_ramp, 0, 4096},
      {"gemm_tail", &P::gemm_tail, 0, 4},
      {"gemm_exposed_memory", &P::gemm_exposed_memory, 0, 1},
      {"group_latency", &P::group_latency, 0, 1e-4, true},
      {"attention_efficiency", &P::attention_efficiency, 0.05, 1},
      {"attention_ramp", &P::attention_ramp, 0, 4096},
      {"attention_softmax", &P::attention_softmax, 0, 1024},
      {"attention_tail", &P::attention_tail, 0, 8},
      {"attention_backward_speed", &P::attention_backward_speed, 0.05, 2},
      {"flash2_speed", &P::flash2_speed, 0.05, 2},
      {"sustained_clock", &P::sustained_clock, 0.05, 1.2},
      {"sustained_clock_quantized", &P::sustained_clock_quantized, 0.05, 1.2},
      {"sustained_clock_attention", &P::sustained_clock_attention, 0.05, 1.2},
      {"speed_spread", &P::speed_spread, 0, 0.2},
      {"host_slowness", &P::host_slowness, 0, 10},
      {"overlap_sensitivity", &P::overlap_sensitivity, 0, 10},
  });
  return parameters;
}

std::span<const FittedParameter<StackProfile>> stack_parameters() {
  using P = StackProfile;
  static constexpr auto parameters = std::to_array<FittedParameter<P>>({
      {"kernel_launch", &P::kernel_launch, 0, 1e-3, true},
      {"collective_launch", &P::collective_launch, 0, 1e-3, true},
      {"collective_wait", &P::collective_wait, 0, 1e-2, true},
      {"expert_launch", &P::expert_launch, 0, 1e-3, true},
      {"sync_stall", &P::sync_stall, 0, 1e-2, true},
      {"micro_batch_overhead", &P::micro_batch_overhead, 0, 0.1, true},
      {"step_overhead", &P::step_overhead, 0, 1, true},
      {"gemm_speed", &P::gemm_speed, 0.05, 2},
      {"expert_gemm_speed", &P::expert_gemm_speed, 0.05, 2},
      {"mx_gemm_speed", &P::mx_gemm_speed, 0.05, 2},
      {"fp4_gemm_speed", &P::fp4_gemm_speed, 0.05, 2},
      {"routing_speed", &P::routing_speed, 0.05, 4},
      {"attention_speed", &P::attention_speed, 0.05, 2},
      {"elementwise_speed", &P::elementwise_speed, 0.05, 4},
      {"quantization_speed", &P::quantization_speed, 0.05, 4},
      {"optimizer_speed", &P::optimizer_speed, 0.05, 4},
      {"tp_overlap_slowdown", &P::tp_overlap_slowdown, 0, 2},
      {"collective_slowdown", &P::collective_slowdown, 0, 2},
      {"send_slowdown", &P::send_slowdown, 0, 2},
  });
  return parameters;
}

GpuProfile read_gpu_profile(const Field& compute, std::string_view name) {
  const Field section = compute.or_else(Value::map());
  const Preset* preset = gpu_presets().find(name);
  ensure(preset != nullptr, "every cluster preset has a GPU preset");
  section.value().fill_from(*parse_with_ancestors(gpu_presets(), *preset).find("compute"));

  GpuProfile gpu =
      read_fitted(section, gpu_parameters(),
                  {"bf16_tflops", "fp8_tflops", "fp4_tflops", "multiprocessors", "memory",
                   "memory_reserved", "gemm_workspace", "memory_bandwidth", "kernel_tables"});
  gpu.name = name;
  gpu.bf16_tflops = section["bf16_tflops"].number(0.1, 1e9);
  gpu.fp8_tflops = section["fp8_tflops"].number(0, 1e9);
  gpu.fp4_tflops = section["fp4_tflops"].number(0, 1e9);
  gpu.multiprocessors = section["multiprocessors"].integer(1, 1 << 16);
  gpu.memory = section["memory"].bytes();
  gpu.memory_reserved = section["memory_reserved"].bytes();
  gpu.gemm_workspace = section["gemm_workspace"].bytes();
  gpu.memory_bandwidth = section["memory_bandwidth"].rate();
  return gpu;
}

StackProfile read_stack_profile(const Field& stack) {
  const Preset& preset =
      stack_presets().named_by(stack.is_map() ? stack["preset"].or_else("megatron-core") : stack);
  if (!stack.is_map()) {
    stack.value().assign(Value::map());
    stack.value().set("preset", preset.name).locate(stack.value().location());
  }
  stack.value().fill_from(*parse_with_ancestors(stack_presets(), preset).find("stack"));

  StackProfile profile = read_fitted(
      stack, stack_parameters(),
      {"preset", "attention", "dropout", "fused_accumulation", "fused_latent_rotary",
       "recompute_stops_early", "scatter_pipeline_sends", "bucket_parameters", "allocator_slack"});
  profile.name = preset.name;
  profile.attention = stack["attention"].choice<AttentionKernel>(attention_kernel_names);
  profile.dropout = stack["dropout"].boolean();
  profile.fused_accumulation = stack["fused_accumulation"].boolean();
  profile.fused_latent_rotary = stack["fused_latent_rotary"].boolean();
  profile.recompute_stops_early = stack["recompute_stops_early"].boolean();
  profile.scatter_pipeline_sends = stack["scatter_pipeline_sends"].boolean();
  profile.bucket_parameters = stack["bucket_parameters"].long_integer(1);
  profile.allocator_slack = stack["allocator_slack"].number(0, 1);
  return profile;
}

}  // namespace weft::models
