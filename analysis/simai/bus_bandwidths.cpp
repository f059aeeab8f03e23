// SimAI's busbw.yaml, which is not YAML: its first line is a label, and its keys end in commas.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "analysis/simai/prices.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::analysis::simai {
namespace {

constexpr std::array<std::string_view, 4> sections{"TP", "DP", "EP", "PP"};
/// In the order of Operation.
constexpr std::array<std::string_view, 7> keys{
    "allreduce", "allgather", "reducescatter", "alltoall", "broadcast", "reduce", "busbw"};

/// By section and key; nothing for `null`.
using Bandwidths = std::map<std::pair<std::string_view, std::string_view>, std::optional<double>>;

std::string_view known(std::string_view noun, std::string_view name,
                       std::span<const std::string_view> valid) {
  const auto found = std::ranges::find(valid, name);
  if (found != valid.end()) return *found;
  throw InputError(unknown_name(noun, name, std::vector<std::string>(valid.begin(), valid.end())));
}

void read_line(std::string_view line, std::string_view& section, Bandwidths& bandwidths) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) throw InputError("expected 'TP:' or 'allgather,: 280'");
  std::string_view key = trim(line.substr(0, colon));
  const std::string_view value = trim(line.substr(colon + 1));
  if (value.empty()) {
    section = known("section", key, sections);
    return;
  }
  if (section.empty()) throw InputError("a section, such as 'TP:', must come first");
  if (key.ends_with(',')) key.remove_suffix(1);
  const std::optional<double> bandwidth = to_number(value);
  if (value != "null" && bandwidth.value_or(0) <= 0) {
    throw InputError(fmt::format("{}: expected GB/s above 0 or null, not '{}'", key, value));
  }
  if (!bandwidths.try_emplace({section, known("key", key, keys)}, bandwidth).second) {
    throw InputError(fmt::format("{} is given twice under {}", key, section));
  }
}

Bandwidths read_bandwidths(const std::string& path) {
  const std::string text = as_plain_text(read_text_file(path));
  Bandwidths bandwidths;
  std::string_view section;
  bool first = true;
  for (auto [number, line] : lines_of(text)) {
    line = trim(line.substr(0, line.find('#')));
    if (line.empty() || line == "---") continue;
    const bool is_label = std::exchange(first, false) && !line.ends_with(':');
    if (is_label) continue;
    try {
      read_line(line, section, bandwidths);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
  return bandwidths;
}

std::string_view section_of(models::Axis axis) {
  if (axis == models::Axis::tp) return "TP";
  if (axis == models::Axis::dp) return "DP";
  return axis == models::Axis::pp ? "PP" : "EP";
}

}  // namespace

Prices price_by_bus_bandwidth(const std::string& path, const workload::AicbFile& file,
                              const models::Layout& layout, std::vector<std::string>& warnings) {
  Bandwidths bandwidths = read_bandwidths(path);
  for (const std::string_view section : sections) {
    const std::optional<double> unused = bandwidths[{section, "reducescatter"}];
    if (unused && unused != bandwidths[{section, "allgather"}]) {
      warnings.push_back(
          fmt::format("{}: as in SimAI, {}'s reducescatter is not used; its "
                      "allgather serves both",
                      path, section));
    }
  }
  Prices prices = unpriced_collectives(file, layout);
  for (auto& [collective, time] : prices) {
    const auto [operation, axis, size] = collective;
    const std::string_view key = name_in(keys, operation == collectives::Operation::reduce_scatter
                                                   ? collectives::Operation::all_gather
                                                   : operation);
    const std::optional<double> bandwidth = bandwidths[{section_of(axis), key}];
    if (!bandwidth) {
      throw InputError(fmt::format("{}: give {} a bandwidth under {}; {} needs it for its {} of {}",
                                   path, key, section_of(axis), file.path, to_string(operation),
                                   to_string(size)));
    }
    time = transfer_time(size.real() * collectives::bus_factor(operation, layout.group_size(axis)),
                         Rate(*bandwidth * gigabyte));
  }
  return prices;
}

}  // namespace weft::analysis::simai
