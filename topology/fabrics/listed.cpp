// Any graph, given as lists of switches and cables.

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"

namespace weft::topology {
namespace {

struct SwitchKeys : KeyTable {
  Key<std::string> name = add("name", type::text().required(), "A name of its own");
  Key<int> ports = add("ports", type::integer(1), "The most cables that it takes");
};

struct CableKeys : KeyTable {
  Key<std::string> from =
      add("from", type::text().required(), "A switch, or a NIC such as node0/nic0");
  Key<std::string> to = add("to", type::text().required(), "A switch, or a NIC such as node0/nic0");
  Key<Rate> bandwidth = add("bandwidth", type::rate(), "Of one cable; by default a NIC's");
  Key<Time> latency = add("latency", type::time(), "By default link_latency");
  Key<int> cables = add("cables", type::integer(1, 65536), "Cables side by side");
};

struct GraphKeys : FabricKeys {
  Key<Field> switches =
      add("switches",
          type::field(
              form::list_of(form::any_of({type::text().traits.form, form::section<SwitchKeys>()}))),
          "The switches of a graph, each a name or a name with its ports");
  Key<Field> links =
      add("links", type::field(form::list_of(form::section<CableKeys>())), "The cables of a graph");
  Key<std::vector<int>> dimensions =
      add("dimensions", type::one_or_more(type::integer(1)),
          "If the nodes of a graph form a grid: how many lie along each dimension");
};

/// Parallel cables.
struct CableSpec {
  struct End {
    bool nic = false;
    int index = 0;  ///< Among all NICs, or in GraphSpec::switches.
  };
  End from;
  End to;
  Rate bandwidth;  ///< Of one.
  Time latency;
  int cables = 1;
};

struct GraphSpec {
  std::vector<std::string> switches;
  std::vector<CableSpec> cables;
};

/// Refuses a dangling link, a port overrun and a node without a cable.
class GraphReader {
 public:
  GraphReader(const Cluster& cluster, GraphSpec& spec)
      : cluster_(cluster), spec_(spec), cabled_(cluster.nodes()) {}

  void add_switch(const Field& entry) {
    const SwitchKeys& keys = keys_of<SwitchKeys>();
    if (entry.is_map()) keys.check(entry);
    const Field name = entry.is_map() ? entry[keys.name] : entry;
    if (name.text().empty() || numbered(split(name.text(), '/').front(), "node")) {
      name.fail("a switch needs a name that cannot be taken for a node's");
    }
    if (!index_of_.emplace(name.text(), index_of_.size()).second) {
      name.fail(fmt::format("there is already a switch '{}'", name.text()));
    }
    spec_.switches.push_back(name.text());
    const bool limited = entry.is_map() && entry[keys.ports].present();
    ports_.push_back({.all = limited ? keys.ports.read(entry) : std::numeric_limits<int>::max()});
  }

  void add_link(const Field& entry) {
    const CableKeys& keys = keys_of<CableKeys>();
    keys.check(entry);
    CableSpec cable{.bandwidth = cluster_.nic_bandwidth, .latency = cluster_.fabric.link_latency};
    cable.cables = keys.cables.read_if_given(entry).value_or(1);
    cable.from = plug(entry[keys.from], cable);
    cable.to = plug(entry[keys.to], cable);
    if (cable.from.nic && cable.to.nic) entry.fail("two NICs need a switch between them");
    if (keys.from.read(entry) == keys.to.read(entry)) entry.fail("a link needs two different ends");
    cable.bandwidth = keys.bandwidth.read_if_given(entry).value_or(cable.bandwidth);
    cable.latency = keys.latency.read_if_given(entry).value_or(cable.latency);
    spec_.cables.push_back(cable);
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
      const auto nearest = nearest_name(name, spec_.switches);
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
  GraphSpec& spec_;
  std::map<std::string, int> index_of_;
  std::vector<Ports> ports_;
  std::vector<bool> cabled_;
};

/// A switch's tier is its distance from the nearest that holds a NIC.
std::vector<int> find_tiers(const GraphSpec& spec) {
  constexpr int highest = std::numeric_limits<std::uint8_t>::max();
  std::vector<int> tiers(spec.switches.size(), highest);
  for (bool changed = true; changed;) {
    changed = false;
    for (const CableSpec& cable : spec.cables) {
      for (const auto& [near, far] :
           {std::pair(cable.from, cable.to), std::pair(cable.to, cable.from)}) {
        const int tier = near.nic ? 0 : tiers[near.index] + 1;
        if (far.nic || tier >= tiers[far.index]) continue;
        tiers[far.index] = tier;
        changed = true;
      }
    }
  }
  std::ranges::replace(tiers, highest, 0);
  return tiers;
}

class ListedGraph final : public FabricShape {
 public:
  ListedGraph(const Field& section, const Cluster& cluster) {
    const GraphKeys& keys = keys_of<GraphKeys>();
    GraphReader reader(cluster, spec_);
    for (const Field& entry : section[keys.switches].items()) reader.add_switch(entry);
    for (const Field& entry : section[keys.links].items()) reader.add_link(entry);
    reader.check_nodes(section[keys.links]);
    sides_ = keys.dimensions.read_if_given(section).value_or(sides_);
    const double places = std::accumulate(sides_.begin(), sides_.end(), 1.0, std::multiplies());
    if (!sides_.empty() && places != cluster.nodes()) {
      section[keys.dimensions].fail(fmt::format("they make {:.0f} places, but the cluster has {}",
                                                places, counted(cluster.nodes(), "node")));
    }
  }

  std::unique_ptr<Router> build(NetworkSite& site) const override {
    const auto first = static_cast<VertexId>(site.graph.vertices.size());
    // Numbered across tiers, since the number finds the name.
    for (int index = 0; const int tier : find_tiers(spec_)) {
      site.graph.add({.kind = VertexKind::network_switch,
                      .tier = static_cast<std::uint8_t>(tier),
                      .index = index++});
    }
    const auto vertex = [&](CableSpec::End end) {
      return end.nic ? site.nics[end.index].vertex : first + end.index;
    };
    for (const CableSpec& cable : spec_.cables) {
      site.graph.connect({.from = vertex(cable.from),
                          .to = vertex(cable.to),
                          .capacity = cable.bandwidth * cable.cables,
                          .latency = cable.latency,
                          .cables = cable.cables});
    }
    return nullptr;
  }

  [[nodiscard]] std::string switch_name(const Vertex& vertex) const override {
    return spec_.switches[vertex.index];
  }

  [[nodiscard]] std::span<const int> dimensions() const override { return sides_; }

 private:
  GraphSpec spec_;
  std::vector<int> sides_;
};

}  // namespace

FabricFamily graph_family() {
  return {.name = "graph",
          .summary = "Any graph, given as lists of switches and cables",
          .keys = &keys_of<GraphKeys>(),
          .read = read_shape<ListedGraph>,
          .can_reduce = true};
}

}  // namespace weft::topology
