#include "analysis/search/settings.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weft::analysis {
namespace {

std::vector<Field> values_of(const Field& field) {
  if (!field.present()) return {};
  std::vector<Field> values = field.one_or_more();
  if (values.empty()) field.fail("list at least one value, or leave the key out to try them all");
  return values;
}

template <class Read>
auto read_distinct(const Field& field, Read read) {
  std::vector<decltype(read(field))> values;
  for (const Field& item : values_of(field)) {
    auto value = read(item);
    if (std::ranges::count(values, value) > 0) item.fail("this value is listed twice");
    values.push_back(std::move(value));
  }
  return values;
}

std::vector<int> read_counts(const Field& field) {
  return read_distinct(
      field, [](const Field& item) { return item.integer(1, topology::Cluster::max_gpus); });
}

/// "none", "full", "layernorm+mlp_act", or a list of parts.
std::vector<workload::Recompute> read_parts(const Field& field) {
  std::vector<workload::Recompute> parts;
  if (field.is_scalar() && field.text() == "none") return parts;
  for (const Field& item : field.one_or_more()) {
    const std::string text = item.text();
    for (const std::string_view name : split(text, '+')) {
      const auto* found = std::ranges::find(workload::recompute_names, trim(name));
      if (found == workload::recompute_names.end()) {
        std::vector<std::string> valid{"none"};
        valid.insert(valid.end(), workload::recompute_names.begin(),
                     workload::recompute_names.end());
        item.fail(unknown_name("part", name, valid));
      }
      parts.push_back(static_cast<workload::Recompute>(found - workload::recompute_names.begin()));
    }
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace

SearchSettings read_search_settings(const Field& section) {
  section.allow_keys({"tp", "cp", "pp", "vp", "ep", "micro_batch", "pipeline_layout", "recompute",
                      "data_parallel", "keep", "frontier", "max_simulations"});
  SearchSettings settings{
      .tp = read_counts(section["tp"]),
      .cp = read_counts(section["cp"]),
      .pp = read_counts(section["pp"]),
      .vp = read_counts(section["vp"]),
      .ep = read_counts(section["ep"]),
      .micro_batch = read_counts(section["micro_batch"]),
      .recompute = read_distinct(section["recompute"], read_parts),
      .data_parallel = read_distinct(section["data_parallel"], [](const Field& item) {
        return item.choice<workload::Sharding>(workload::sharding_names);
      })};
  for (const Field& item : values_of(section["pipeline_layout"])) {
    settings.pipeline_layout.push_back(item.value());
  }
  settings.keep = section["keep"].or_else(settings.keep).integer(1, 1'000'000);
  settings.frontier = section["frontier"].or_else(settings.frontier).number(1, 1000);
  settings.max_simulations =
      section["max_simulations"].or_else(settings.max_simulations).integer(1);
  return settings;
}

}  // namespace weft::analysis
