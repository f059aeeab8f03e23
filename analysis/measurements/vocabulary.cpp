#include "analysis/measurements/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "analysis/measurements/measurement.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

bool is_separator(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) == 0;
}

/// "All-to-All" and "all_to_all" both become "alltoall".
std::string squeezed(std::string_view name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, is_separator);
  return letters;
}

std::string parse_choice(std::string_view noun, std::string_view name,
                         const std::vector<std::string>& valid) {
  const auto found = std::ranges::find(valid, squeezed(name), squeezed);
  if (found == valid.end()) throw InputError(unknown_name(noun, name, valid));
  return *found;
}

}  // namespace

std::string preset_for_device(std::string_view device) {
  std::string name = lowercase(device);
  std::ranges::replace_if(name, is_separator, ' ');
  const auto has = [words = split(name, ' ')](std::string_view word) {
    return std::ranges::find(words, word) != words.end();
  };
  if (has("rtx") && has("pro") && has("6000")) return "rtx_pro_6000";
  if (has("l40s")) return "l40s";
  if (has("pcie") || has("nvl")) return "";  // cards of GPUs whose presets have an NVSwitch
  if (has("a100") && has("40gb")) return "a100-40gb";
  for (const std::string& preset : topology::cluster_presets().names()) {
    if (has(preset)) return preset;
  }
  return "";
}

namespace measurements {

std::optional<collectives::Operation> operation_named(std::string_view name) {
  const auto* found = std::ranges::find(collectives::operation_names, squeezed(name), squeezed);
  if (found == collectives::operation_names.end()) return std::nullopt;
  return static_cast<collectives::Operation>(found - collectives::operation_names.begin());
}

collectives::Operation parse_operation(std::string_view name) {
  if (const auto operation = operation_named(name)) return *operation;
  throw InputError(unknown_name("operation", name,
                                std::vector<std::string>(collectives::operation_names.begin(),
                                                         collectives::operation_names.end())));
}

std::optional<int> element_bytes(std::string_view type) {
  static constexpr std::array<std::pair<std::string_view, int>, 24> widths{
      {{"char", 1},   {"int8", 1},    {"uint8", 1},   {"fp8", 1},   {"f8e4m3", 1},   {"f8e5m2", 1},
       {"float8", 1}, {"half", 2},    {"float16", 2}, {"fp16", 2},  {"bfloat16", 2}, {"bf16", 2},
       {"float", 4},  {"float32", 4}, {"fp32", 4},    {"int", 4},   {"int32", 4},    {"uint32", 4},
       {"double", 8}, {"float64", 8}, {"fp64", 8},    {"int64", 8}, {"uint64", 8},   {"byte", 1}}};
  const std::string wanted = squeezed(type);
  for (const auto& [name, width] : widths) {
    if (name == wanted) return width;
  }
  return std::nullopt;
}

std::string parse_algorithm(std::string_view name) {
  if (squeezed(name) == "collnetdirect" || squeezed(name) == "collnetchain") return "collnet";
  std::vector<std::string> valid{"auto"};
  for (const collectives::Algorithm* algorithm : collectives::all_algorithms())
    valid.emplace_back(algorithm->name());
  return parse_choice("algorithm", name, valid);
}

std::string parse_protocol(std::string_view name) {
  std::vector<std::string> valid{"auto"};
  valid.insert(valid.end(), collectives::protocol_names.begin(), collectives::protocol_names.end());
  return parse_choice("protocol", name, valid);
}

Time parse_measured_time(double count, Time unit) {
  const Time time = count > 0 ? unit.scaled(count) : Time();
  if (time > Time()) return time;
  throw InputError(fmt::format(
      "{} is not a positive time; did the run fail, or was a time in a larger unit rounded?",
      count));
}

}  // namespace measurements
}  // namespace weft::analysis
