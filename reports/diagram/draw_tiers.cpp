// A large tree is drawn in full above its first few nodes. The rest is collapsed: whatever hangs
// from the same boxes becomes one box.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/diagram/drawings.hpp"

namespace weft::reports {
namespace {

constexpr int widest_row = 18;
constexpr std::size_t leaves_in_detail = 4;

std::string switches_label(int count, const DrawnNetwork::Switch& first) {
  if (first.is_border) return with_commas(count) + " borders";
  if (first.tier == 0) return with_commas(count) + " leaves";
  return with_commas(count) + (first.tier == 1 ? " spines" : " cores");
}

std::string rails_label(const std::set<int>& rails) {
  if (rails.empty()) return "";
  const std::string label = name_indices("rail", {rails.begin(), rails.end()});
  return label.size() <= 12 ? label : counted(std::ssize(rails), "rail");
}

/// The NVLink domains of one or more boxes of nodes.
struct DomainGroup {
  int domains = 0;
  std::set<int> sizes;
  /// By box of nodes: what their GPUs can send into it.
  std::map<int, Rate> bandwidth;
  std::vector<int> nodes;
};

class TierDrawing {
 public:
  explicit TierDrawing(const DrawnNetwork& network)
      : network_(network),
        leaves_of_(network.nodes()),
        parents_of_(network.switches.size()),
        box_of_node_(network.nodes()),
        box_of_switch_(network.switches.size()) {
    for (const auto& trunk : network.access) leaves_of_[trunk.from].push_back(trunk.to);
    for (const auto& trunk : network.trunks) {
      if (tier_of(trunk.from) < tier_of(trunk.to)) parents_of_[trunk.from].push_back(trunk.to);
    }
  }

  Diagram draw() {
    choose_detail();
    std::vector<std::vector<int>> rows(network_.tiers + 1);
    for (int tier = network_.tiers - 1; tier >= 0; --tier) rows[tier + 1] = add_switches(tier);
    rows.front() = add_nodes();
    for (const auto& [node, leaf, cables, capacity] : network_.access) {
      diagram_.wires.push_back({box_of_node_[node], box_of_switch_[leaf], cables, capacity});
    }
    for (const auto& [from, to, cables, capacity] : network_.trunks) {
      if (box_of_switch_[from] == box_of_switch_[to]) continue;
      diagram_.wires.push_back({box_of_switch_[from], box_of_switch_[to], cables, capacity});
    }
    merge_parallel(diagram_.wires);
    const std::map<int, int> domains = add_domains();
    arrange_in_rows(diagram_, std::move(rows));
    for (const auto& [box, nodes] : domains) {
      diagram_.boxes[box].x = diagram_.boxes[nodes].x;
      diagram_.boxes[box].y = diagram_.boxes[nodes].y + 90;
    }
    diagram_.box_of_node = box_of_node_;
    diagram_.box_of_switch = box_of_switch_;
    return std::move(diagram_);
  }

 private:
  [[nodiscard]] int tier_of(int id) const { return network_.switches[id].tier; }

  void choose_detail() {
    const bool small =
        std::ranges::count(network_.switches, 0, &DrawnNetwork::Switch::tier) <= widest_row;
    for (const std::vector<int>& leaves : leaves_of_) {
      if (!small && in_detail_.size() >= leaves_in_detail) break;
      in_detail_.insert(leaves.begin(), leaves.end());
    }
    for (int tier = 0; tier < network_.tiers; ++tier) {
      for (const int id : std::set(in_detail_)) {
        in_detail_.insert(parents_of_[id].begin(), parents_of_[id].end());
      }
    }
    if (!small) diagram_.caption = {"The first nodes are drawn in detail, and the rest collapsed."};
  }

  /// Groups items that have the same key, in order. Those that do not fit the row share its last
  /// group.
  template <class Key>
  static std::vector<std::vector<int>> group_by(const std::vector<int>& items, Key key) {
    std::vector<std::vector<int>> groups;
    std::map<std::set<int>, int> group_of;
    for (const int item : items) {
      const int next = std::min(static_cast<int>(group_of.size()), widest_row - 1);
      const int group = group_of.try_emplace(key(item), next).first->second;
      if (group == std::ssize(groups)) groups.emplace_back();
      groups[group].push_back(item);
    }
    return groups;
  }

  [[nodiscard]] std::set<int> boxes_of(const std::vector<int>& switches) const {
    std::set<int> boxes;
    for (const int id : switches) boxes.insert(box_of_switch_[id]);
    return boxes;
  }

  int add_box(Diagram::Box box, const std::vector<int>& members, std::vector<int>& box_of) {
    const int id = static_cast<int>(diagram_.boxes.size());
    diagram_.boxes.push_back(std::move(box));
    for (const int member : members) box_of[member] = id;
    return id;
  }

  std::vector<int> add_switches(int tier) {
    std::vector<int> ids;
    for (int id = 0; id < std::ssize(network_.switches); ++id) {
      if (tier_of(id) == tier) ids.push_back(id);
    }
    std::ranges::stable_partition(ids, [this](int id) { return in_detail_.contains(id); });
    const auto key = [this](int id) {
      return in_detail_.contains(id) ? std::set{-1 - id} : boxes_of(parents_of_[id]);
    };
    std::vector<int> row;
    for (const std::vector<int>& group : group_by(ids, key)) {
      int count = 0;
      std::set<int> rails;
      for (const int id : group) {
        count += network_.switches[id].count;
        if (network_.switches[id].rail >= 0) rails.insert(network_.switches[id].rail);
      }
      const DrawnNetwork::Switch& first = network_.switches[group.front()];
      row.push_back(
          add_box({.name = count == 1 ? box_label(first.name) : switches_label(count, first),
                   .detail = rails_label(rails),
                   .role = tier == 0 ? Diagram::Role::edge : Diagram::Role::core},
                  group, box_of_switch_));
    }
    return row;
  }

  std::vector<int> add_nodes() {
    std::vector<int> nodes(network_.nodes());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::vector<int> row;
    const auto key = [this](int node) { return boxes_of(leaves_of_[node]); };
    for (const std::vector<int>& group : group_by(nodes, key)) {
      row.push_back(add_box(network_.box_for(group), group, box_of_node_));
    }
    return row;
  }

  /// Domains share a box if their first nodes do.
  [[nodiscard]] std::map<int, DomainGroup> group_domains() const {
    std::map<int, DomainGroup> groups;
    int next = 0;
    for (const DrawnNetwork::Domains& run : network_.domains) {
      for (int domain = 0; domain < run.count; ++domain, next += run.nodes) {
        if (run.gpu_bandwidth == Rate()) continue;
        DomainGroup& group = groups[box_of_node_[next]];
        ++group.domains;
        group.sizes.insert(run.gpus);
        for (int node = next; node < next + run.nodes; ++node) {
          group.bandwidth[box_of_node_[node]] += run.gpu_bandwidth * network_.gpus_by_node[node];
          group.nodes.push_back(node);
        }
      }
    }
    return groups;
  }

  /// Returns, for each of their boxes, the box of nodes under which it goes.
  std::map<int, int> add_domains() {
    std::map<int, int> row;
    diagram_.box_of_domain.assign(network_.nodes(), -1);
    for (const auto& [first, group] : group_domains()) {
      const std::string sizes =
          fmt::format("{} x {}{}", with_commas(group.domains), group.sizes.size() > 1 ? "<=" : "",
                      counted(*group.sizes.rbegin(), "GPU"));
      const int box =
          add_box({"NVLink", sizes, Diagram::Role::scale_up}, group.nodes, diagram_.box_of_domain);
      row[box] = first;
      for (const auto& [nodes, rate] : group.bandwidth)
        diagram_.wires.push_back({nodes, box, 0, rate});
    }
    return row;
  }

  const DrawnNetwork& network_;
  std::vector<std::vector<int>> leaves_of_;
  std::vector<std::vector<int>> parents_of_;
  std::set<int> in_detail_;
  std::vector<int> box_of_node_;
  std::vector<int> box_of_switch_;
  Diagram diagram_;
};

}  // namespace

Diagram draw_tiers(const DrawnNetwork& network) {
  return TierDrawing(network).draw();
}

}  // namespace weft::reports
