#include "topology/graph_spec.hpp"

#include <limits>
#include <map>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"

namespace weft::topology {
namespace {

class GraphReader {
 public:
  GraphReader(const Cluster& cluster, FabricSpec& fabric)
      : cluster_(cluster), fabric_(fabric), cabled_(cluster.nodes()) {}

  void add_switch(const Field& entry) {
    if (entry.is_map()) entry.allow_keys({"name", "ports"});
    const Field name = entry.is_map() ? entry["name"] : entry;
    if (name.text().empty() || numbered(split(name.text(), '/').front(), "node")) {
      name.fail("a switch needs a name that cannot be taken for a node's");
    }
    if (!index_of_.emplace(name.text(), index_of_.size()).second) {
      name.fail(fmt::format("there is already a switch '{}'", name.text()));
    }
    fabric_.switches.push_back(name.text());
    const bool limited = entry.is_map() && entry["ports"].present();
    ports_.push_back(
        {.all = limited ? entry["ports"].integer(1) : std::numeric_limits<int>::max()});
  }

  void add_link(const Field& entry) {
    entry.allow_keys({"from", "to", "bandwidth", "latency", "cables"});
    CableSpec cable{.bandwidth = cluster_.nic_bandwidth, .latency = fabric_.link_latency};
    if (entry["cables"].present()) cable.cables = entry["cables"].integer(1, 65536);
    cable.from = plug(entry["from"], cable);
    cable.to = plug(entry["to"], cable);
    if (cable.from.nic && cable.to.nic) entry.fail("two NICs need a switch between them");
    if (entry["from"].text() == entry["to"].text()) entry.fail("a link needs two different ends");
    if (entry["bandwidth"].present()) cable.bandwidth = entry["bandwidth"].rate();
    if (entry["latency"].present()) cable.latency = entry["latency"].time();
    fabric_.cables.push_back(cable);
  }

  void check_nodes(const Field& links) const {
    std::vector<int> loose;
    for (int node = 0; node < std::ssize(cabled_); ++node) {
      if (!cabled_[node]) loose.push_back(node);
    }
    if (!loose.empty() && cabled_.size() > 1) {
      links.fail(fmt::format("no link reaches node {}", format_index_list(loose)));
    }
  }

 private:
  struct Ports {
    std::int64_t all = 0;
    std::int64_t used = 0;
  };

  CableSpec::End plug(const Field& end, CableSpec& cable) {
    const std::string name = end.text();
    if (const auto found = index_of_.find(name); found != index_of_.end()) {
      Ports& ports = ports_[found->second];
      ports.used += cable.cables;
      if (ports.used > ports.all) {
        end.fail(fmt::format("this makes {} cables on '{}', which has {}", ports.used, name,
                             counted(ports.all, "port")));
      }
      return {.nic = false, .index = found->second};
    }
    if (!numbered(split(name, '/').front(), "node")) {
      const auto nearest = nearest_name(name, fabric_.switches);
      end.fail(fmt::format("'{}' is neither a listed switch nor a NIC such as node0/nic0{}", name,
                           nearest ? fmt::format("; did you mean '{}'?", *nearest) : ""));
    }
    const PartPlace nic = end.parsed(
        [this](const std::string& text) { return find_part(cluster_, text, PartKind::nic); });
    cabled_[nic.node] = true;
    cable.bandwidth = nic.spec->nic_bandwidth;
    return {.nic = true, .index = nic.index};
  }

  const Cluster& cluster_;
  FabricSpec& fabric_;
  std::map<std::string, int> index_of_;
  std::vector<Ports> ports_;
  std::vector<bool> cabled_;
};

}  // namespace

void read_graph(const Field& section, const Cluster& cluster, FabricSpec& fabric) {
  GraphReader reader(cluster, fabric);
  for (const Field& entry : section["switches"].items()) reader.add_switch(entry);
  for (const Field& entry : section["links"].items()) reader.add_link(entry);
  reader.check_nodes(section["links"]);
}

}  // namespace weft::topology
