#include "models/kernels/profiles.hpp"

#include <fmt/core.h>

#include "models/kernels/profile_keys.hpp"
#include "models/presets/presets.hpp"

namespace weft::models {
namespace {

/// A user who changes a peak, and says nothing of power, means a chip that is that much faster. So
/// its FLOPs take that much less energy.
void scale_energies(const Field& section, const Field& preset) {
  if (section["power"].present()) return;
  constexpr std::array<std::array<const char*, 2>, 4> pairs{{{"bf16_tflops", "gemm_energy"},
                                                             {"bf16_tflops", "attention_energy"},
                                                             {"fp8_tflops", "fp8_energy"},
                                                             {"fp4_tflops", "fp4_energy"}}};
  for (const auto& [peak, energy] : pairs) {
    if (!section[peak].present() || section[energy].present()) continue;
    const double given = section[peak].number(0);
    const double usual = preset[peak].number(0);
    if (given < 0.1 || usual == 0 || given == usual) continue;
    const double joules = preset[energy].parsed(parse_joules) * usual / given;
    section.value().set(energy, fmt::format("{:.6f}pJ", joules * 1e12));
  }
}

}  // namespace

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
  const Preset& preset =
      stack.is_map() ? *keys.preset.read(stack) : stack_presets().named_by(stack);
  if (!stack.is_map()) {
    stack.value().assign(Value::map());
    stack.value().set(keys.preset, preset.name).locate(stack.value().location());
  }
  stack.value().fill_from(*parse_with_ancestors(stack_presets(), preset).find("stack"));

  StackProfile profile = keys.read(stack);
  profile.name = preset.name;
  return profile;
}

}  // namespace weft::models
