#include "topology/import/import.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/formats.hpp"

namespace weft::topology {
namespace {

const TopologyFormat* format_of(std::string_view text) {
  const std::vector<Line> lines = lines_of(text);
  if (lines.empty()) return nullptr;
  for (const TopologyFormat* format : {&nccl_xml_format, &nvidia_smi_format, &ibnetdiscover_format,
                                       &slurm_format, &simai_format, &astra_sim_format}) {
    if (format->recognises(lines)) return format;
  }
  return nullptr;
}

}  // namespace

bool is_foreign_topology(std::string_view text) {
  return format_of(as_plain_text(std::string(text))) != nullptr;
}

std::vector<std::string> import_topology(std::string_view text, const std::string& path,
                                         const Field& cluster) {
  const std::string plain = as_plain_text(std::string(text));
  const TopologyFormat* format = format_of(plain);
  ensure(format != nullptr, "only a recognised file is imported");
  const Preset& preset = *keys_of<ClusterKeys>().preset.read(cluster, "h100");
  Value given = cluster.value();
  given.fill_from(*preset.parse().find("cluster"));

  Translation translation(plain, path, std::move(given));
  format->translate(translation);
  cluster.value().fill_from(translation.section());

  const std::string name = path.substr(path.find_last_of('/') + 1);
  std::vector<std::string> warnings{fmt::format(
      "{} is {}; preset {} (cluster.preset) supplies what neither it nor the scenario says: {}, "
      "and the timing of kernels and collectives",
      name, format->name, preset.name, join(translation.lacking()))};
  for (const std::string& note : translation.notes()) {
    warnings.push_back(fmt::format("{}: {}", name, note));
  }
  return warnings;
}

}  // namespace weft::topology
