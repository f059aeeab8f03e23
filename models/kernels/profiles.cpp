#include "models/kernels/profiles.hpp"

#include <fmt/core.h>

#include "models/kernels/profile_keys.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

/// A user who changes a peak, but neither the power nor the energy, means a chip that is that much
/// faster. So its FLOPs take that much less energy.
void scale_energies(const Field& section, const Field& preset) {
  // A stored scenario repeats the preset's figures, which is no change.
  const auto changed = [&](const char* key, auto parse) {
    return section[key].present() && section[key].parsed(parse) != preset[key].parsed(parse);
  };
  if (changed("power", parse_watts)) return;
  constexpr std::array<std::array<const char*, 2>, 4> pairs{{{"bf16_tflops", "gemm_energy"},
                                                             {"bf16_tflops", "attention_energy"},
                                                             {"fp8_tflops", "fp8_energy"},
                                                             {"fp4_tflops", "fp4_energy"}}};
  for (const auto& [peak, energy] : pairs) {
    if (!section[peak].present() || changed(energy, parse_joules)) continue;
    const double given = section[peak].number(0);
    const double usual = preset[peak].number(0);
    if (given < 0.1 || usual == 0 || given == usual) continue;
    const double joules = preset[energy].parsed(parse_joules) * usual / given;
    section.value().set(energy, fmt::format("{:.6f}pJ", joules * 1e12));
  }
}

/// Release 1.0.0 stored every figure of a stack, and its speeds were relative to fused kernels. An
/// eager preset's habits on top of those would charge for the same thing twice.
void migrate_stored_stack(const Field& stack) {
  constexpr std::array stored{"attention_speed", "elementwise_speed", "bucket_parameters",
                              "fused_latent_rotary", "send_slowdown"};
  const auto is_given = [&stack](const char* key) { return stack[key].present(); };
  if (is_given("fused_qkv") || !std::ranges::all_of(stored, is_given)) return;
  for (const char* key :
       {"fused_norm", "fused_pointwise", "fused_qkv", "fused_gate", "async_tp_backward"}) {
    if (!is_given(key)) stack.value().set(key, true);
  }
}

}  // namespace

std::string layout_name(int tp, int cp, int pp, int ep) {
  return fmt::format("tp{} cp{} pp{} ep{}", tp, cp, pp, ep);
}

double GpuProfile::peak_flops(Precision precision) const {
  if (!is_quantized(precision)) return bf16_tflops * 1e12;
  if (precision == Precision::nvfp4) return fp4_tflops * 1e12;
  // A GPU without FP8 still multiplies 8-bit integers, at twice its 16-bit rate.
  return (fp8_tflops > 0 ? fp8_tflops : 2 * bf16_tflops) * 1e12;
}

std::span<const FittedParameter<GpuProfile>> gpu_parameters() {
  return keys_of<ComputeKeys>().figures();
}

std::span<const FittedParameter<StackProfile>> stack_parameters() {
  return keys_of<StackKeys>().figures();
}

GpuProfile read_gpu_profile(const Field& compute, std::string_view name) {
  const Field section = compute.or_else(Value::map());
  const Preset* preset = gpu_presets().find(name);
  ensure(preset != nullptr, "every cluster preset has a GPU preset");
  Value document = parse_with_ancestors(gpu_presets(), *preset);
  const Field usual = Field(document)["compute"];
  if (section.is_map()) scale_energies(section, usual);
  section.value().fill_from(usual.value());

  GpuProfile gpu = keys_of<ComputeKeys>().read(section);
  gpu.name = name;
  return gpu;
}

StackProfile read_stack_profile(const Field& stack) {
  const auto& keys = keys_of<StackKeys>();
  const Preset& preset = read_preset_section(stack, keys.preset, stack_presets());
  migrate_stored_stack(stack);
  stack.value().fill_from(*parse_with_ancestors(stack_presets(), preset).find("stack"));

  StackProfile profile = keys.read(stack);
  profile.name = preset.name;
  return profile;
}

}  // namespace weft::models
