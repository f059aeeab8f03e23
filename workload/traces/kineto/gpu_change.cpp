#include "workload/traces/kineto/gpu_change.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>

#include <fmt/core.h>

#include "core/lines.hpp"
#include "core/text.hpp"
#include "models/kernels/kernel_costs.hpp"

namespace weft::workload::kineto {
namespace {

using models::GpuProfile;
using models::Precision;

/// Microseconds that any kernel takes to start and drain, on any GPU.
constexpr double fixed_time = 2;

/// A GPU's dense peak rates in TFLOP/s, from its maker's datasheet.
struct Datasheet {
  /// Its name holds all of these.
  std::string_view words;
  /// The nearest preset, whose efficiencies it is given. Without the rates below, it is that GPU.
  std::string_view preset;
  double fp32 = 0;
  double bf16 = 0;
  double fp8 = 0;
  double gigabytes_per_s = 0;
};

/// The first match wins.
constexpr auto datasheets = std::to_array<Datasheet>({
    {"a100 40gb", "a100-40gb", 19.5},
    {"a800 40gb", "a100-40gb", 19.5},
    {"a100", "a100", 19.5},
    {"a800", "a100", 19.5},
    {"h100 pcie", "h100", 51, 756, 1513, 2000},
    {"h800 pcie", "h100", 51, 756, 1513, 2000},
    {"h100 nvl", "h100", 60, 835, 1671, 3900},
    {"h200 nvl", "h200", 60, 835, 1671, 4800},
    {"h100", "h100", 67},
    {"h800", "h800", 67},
    {"h200", "h200", 67},
    {"gh200", "gh200", 67},
    {"h20", "h100", 44, 148, 296, 4000},
    {"b200", "b200", 75},
    {"b300", "b300", 75},
    {"gb200", "gb200", 80},
    {"gb300", "gb300", 80},
    {"v100", "a100", 15.7, 125, 0, 900},
    {"t4", "a100", 8.1, 65, 0, 320},
    {"a10", "a100", 31.2, 125, 0, 600},
    {"l4", "a100", 30.3, 121, 242, 300},
    {"l40s", "l40s", 91.6},
    {"rtx pro 6000", "rtx_pro_6000", 120},
    {"mi210", "a100", 22.6, 181, 0, 1638},
    {"mi250x", "a100", 23.9, 191.5, 0, 1638},  // one of its two dies, which shows as a GPU
    {"mi300x", "mi300x", 163.4},
    {"mi325x", "mi325x", 163.4},
    {"mi355x", "mi355x", 157.3},
});

const Datasheet* datasheet_of(std::string_view gpu) {
  std::string name = lowercase(gpu);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto* found =
      std::ranges::find_if(datasheets, [own = words_of(name)](const Datasheet& sheet) {
        return std::ranges::all_of(words_of(sheet.words),
                                   [&](auto word) { return std::ranges::count(own, word) > 0; });
      });
  return found == datasheets.end() ? nullptr : found;
}

GpuProfile preset_gpu(std::string_view preset) {
  Value none = Value::map();
  return models::read_gpu_profile(Field(none)["compute"], preset);
}

template <class Gpu>
auto peaks_of(Gpu& gpu) {
  return std::tie(gpu.bf16_tflops, gpu.fp8_tflops, gpu.fp4_tflops, gpu.memory_bandwidth,
                  gpu.multiprocessors);
}

template <class Gpu>
auto power_of(Gpu& gpu) {
  return std::tie(gpu.power, gpu.power_limit, gpu.gemm_energy, gpu.fp8_energy, gpu.fp4_energy,
                  gpu.attention_energy);
}

/// Without tensor cores. A GPU that has no datasheet is given Hopper's proportion.
double fp32_tflops(const GpuProfile& gpu) {
  const Datasheet* sheet = datasheet_of(gpu.name);
  return sheet != nullptr ? sheet->fp32 : gpu.bf16_tflops / 15;
}

/// In the narrowest format that the GPU has, and without the fixed time.
double gemm_work(const GpuProfile& gpu, models::GemmShape shape) {
  if (!gpu.has_width_of(shape.precision)) shape.precision = Precision::fp8_cs;
  if (!gpu.has_width_of(shape.precision)) shape.precision = Precision::bf16;
  return models::gemm_seconds(gpu, shape, models::Clock::sustained) - gpu.kernel_latency;
}

double attention_work(const GpuProfile& gpu) {
  constexpr models::AttentionShape usual{
      .batch = 8, .queries = 4096, .keys = 4096, .heads = 32, .kv_heads = 8};
  return models::attention_seconds(gpu, usual, models::Clock::sustained);
}

double memory_rate(const GpuProfile& gpu) {
  return gpu.memory_bandwidth.bytes_per_second() * gpu.memory_efficiency;
}

}  // namespace

GpuChange::GpuChange(const Profile& profile, std::string_view recorded_on, recorded::Timing timing,
                     const WorkloadInput& input, recorded::Notes& notes)
    : name_(recorded_on == "auto" ? profile.gpu_name : recorded_on) {
  const std::string& target = input.cluster.preset;
  if (recorded_on == "auto" && target == "ideal") return;
  const Datasheet given{.preset = recorded_on};
  const Datasheet* sheet = recorded_on == "auto" ? datasheet_of(name_) : &given;
  if (sheet == nullptr) {
    notes.say(
        fmt::format("{}, so its kernels keep their times; workload.recorded_on names a preset to "
                    "scale them from",
                    name_.empty() ? "the profile names no GPU"
                                  : "the rates of its GPU, " + name_ + ", are unknown"));
    return;
  }
  if (sheet->bf16 > 0 && timing == recorded::Timing::measured) {
    notes.say(
        fmt::format("no preset is a {}, so with measured collectives its kernels keep their times "
                    "too; workload.recorded_on names a preset to scale them from",
                    name_));
    return;
  }
  to_.profile = models::read_gpu_profile(input.compute, target);
  const GpuProfile stock = preset_gpu(sheet->preset);
  // A profile of the same GPU has its efficiencies in it already, whatever they were fitted to be.
  from_.profile = sheet->preset == target ? to_.profile : stock;
  peaks_of(from_.profile) = peaks_of(stock);
  power_of(from_.profile) = power_of(stock);
  if (sheet->bf16 > 0) {
    from_.profile.power *= sheet->bf16 / stock.bf16_tflops;  // so that it keeps the preset's clocks
    peaks_of(from_.profile) = std::tuple(sheet->bf16, sheet->fp8, 0.0,
                                         1_GBps * sheet->gigabytes_per_s, stock.multiprocessors);
  }
  from_.fp32_tflops = sheet->fp32 > 0 ? sheet->fp32 : fp32_tflops(stock);
  to_.fp32_tflops = fp32_tflops(to_.profile);
  changes_ = sheet->preset != target || peaks_of(from_.profile) != peaks_of(to_.profile) ||
             to_.profile.power_limit.has_value();
}

double GpuChange::factor(const GpuWork& work, const KernelTraits& traits) const {
  if (traits.role == Role::memory) return memory_rate(from_.profile) / memory_rate(to_.profile);
  if (traits.role == Role::attention)
    return attention_work(to_.profile) / attention_work(from_.profile);
  if (!traits.precision) return from_.fp32_tflops / to_.fp32_tflops;
  constexpr models::GemmShape large{.m = 8192, .n = 8192, .k = 8192};
  models::GemmShape shape = work.product ? *work.product : large;
  shape.precision = *traits.precision;
  return gemm_work(to_.profile, shape) / gemm_work(from_.profile, shape);
}

Time GpuChange::duration(const GpuWork& work, const KernelTraits& traits) {
  const double before = work.span.length();
  if (!changes_) return from_micros(before);
  const double fixed = std::min(before, fixed_time);
  const double after = fixed + (before - fixed) * factor(work, traits);
  Total& total = totals_.at(static_cast<std::size_t>(traits.role));
  total = {total.before + before, total.after + after};
  return from_micros(after);
}

void GpuChange::report(recorded::Notes& notes) const {
  constexpr std::array names{"others, as bound by memory", "GEMMs and convolutions", "attention"};
  std::vector<std::string> parts;
  for (const std::size_t role : {1, 2, 0}) {
    const auto [before, after] = totals_.at(role);
    if (before == 0) continue;
    parts.push_back(fmt::format("{}: {} to {}", names.at(role), to_string(from_micros(before)),
                                to_string(from_micros(after))));
  }
  if (parts.empty()) return;
  notes.say(
      fmt::format("kernels are scaled from {} to {} by the kind that their names show ({}); a GEMM "
                  "of unrecorded shape is taken to be large, and the host keeps its speed",
                  name_, to_.profile.name, join(parts, "; ")));
}

}  // namespace weft::workload::kineto
