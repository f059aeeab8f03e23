#include "topology/fault.hpp"

#include <algorithm>
#include <array>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"

namespace weft::topology {
namespace {

constexpr std::array<std::string_view, 4> target_keys{"gpu", "nic", "link", "switch"};

/// Reads "leaf0 -> spine3", as results name links, or [leaf0, spine3].
std::vector<std::string> read_link_ends(const Field& field) {
  std::vector<std::string> ends;
  for (const Field& end : field.one_or_more()) ends.push_back(end.text());
  if (const std::size_t arrow = ends.size() == 1 ? ends[0].find("->") : std::string::npos;
      arrow != std::string::npos) {
    const std::string both = ends[0];
    ends = {std::string(trim(both.substr(0, arrow))), std::string(trim(both.substr(arrow + 2)))};
  }
  if (ends.size() != 2) field.fail("name a link by its two ends, as in [leaf0, spine3]");
  return ends;
}

Fault read_fault(const Field& entry, const Cluster& cluster) {
  const auto given = [&entry](std::string_view key) { return entry[key].present(); };
  if (std::ranges::count_if(target_keys, given) != 1) {
    entry.fail("a fault names one gpu, nic, link or switch, as in {gpu: 17, speed: 0.8}");
  }
  const auto* key = std::ranges::find_if(target_keys, given);
  const Field part = entry[*key];
  Fault fault{.target = static_cast<Fault::Target>(key - target_keys.begin()),
              .where = part.where()};
  if (fault.target == Fault::Target::link) {
    fault.names = read_link_ends(part);
  } else if (fault.target == Fault::Target::network_switch) {
    fault.names = {part.text()};
  } else {
    const PartKind kind = fault.target == Fault::Target::gpu ? PartKind::gpu : PartKind::nic;
    fault.index =
        part.parsed([&](const std::string& text) { return find_part(cluster, text, kind); }).index;
    if (to_integer(part.text())) part.value().assign(fault.index);
  }

  fault.speed = entry["speed"].number(0, 1);
  if (fault.speed < 0.001 && (fault.speed > 0 || fault.target == Fault::Target::gpu)) {
    entry["speed"].fail("the least is 0.001, or 0 for a dead NIC, link or switch");
  }
  if (entry["at"].present()) fault.at = entry["at"].time();
  return fault;
}

}  // namespace

void read_faults(const Field& list, Cluster& cluster) {
  for (const Field& entry : list.items()) {
    entry.allow_keys({"gpu", "nic", "link", "switch", "speed", "at", "jitter"});
    if (!entry["jitter"].present()) {
      cluster.faults.push_back(read_fault(entry, cluster));
    } else if (entry.entries().size() > 1 || cluster.jitter > 0) {
      entry.fail("jitter applies to every GPU; give it once and alone, as in {jitter: 0.02}");
    } else {
      cluster.jitter = entry["jitter"].number(0, 1);
    }
  }
}

}  // namespace weft::topology
