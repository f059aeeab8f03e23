#include "workload/traces/chakra/dependencies.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::workload::chakra {
namespace {

using Graph = std::vector<std::vector<int>>;
using IndexOfId = std::unordered_map<std::uint64_t, int>;

std::vector<int> dependencies_of(const Node& node, const TraceFile& file, const IndexOfId& index_of,
                                 recorded::Notes& notes) {
  std::vector<int> found;
  for (const std::uint64_t id : node.control_dependencies) {
    if (!index_of.contains(id)) {
      notes.count("control dependencies on a missing node, dropped");
    } else if (id == node.id) {
      notes.count("control dependencies of a node on itself, dropped");
    } else if (file.converted) {
      notes.count("control dependencies that name a caller rather than earlier work, dropped");
    } else {
      found.push_back(index_of.at(id));
    }
  }
  for (const std::uint64_t id : node.data_dependencies) {
    if (file.converted && (id == node.id || !index_of.contains(id))) {
      notes.count("data dependencies on a missing node or on the node itself, dropped");
    } else if (index_of.contains(id)) {
      found.push_back(index_of.at(id));
    } else {
      file.fail(node, fmt::format("it depends on node {}, which is missing; the file may be "
                                  "truncated",
                                  id));
    }
  }
  return found;
}

/// Every node left over waits for another that is, so following them must come round.
[[noreturn]] void refuse_cycle(const TraceFile& file, const Graph& graph,
                               const std::vector<int>& unmet) {
  const auto is_stuck = [&](int node) { return unmet[node] > 0; };
  const auto next = [&](int node) { return *std::ranges::find_if(graph[node], is_stuck); };
  int start = 0;
  while (!is_stuck(start)) ++start;
  for (std::vector<bool> seen(graph.size()); !seen[start]; start = next(start)) seen[start] = true;

  constexpr std::size_t most_shown = 10;
  std::vector<std::string> ids;
  for (int node = start; ids.empty() || node != start; node = next(node)) {
    ids.push_back(std::to_string(file.nodes[node].id));
  }
  const auto length = std::ssize(ids);
  if (ids.size() > most_shown) {
    ids.resize(most_shown);
    ids.back() = "...";
  }
  file.fail(file.nodes[start],
            fmt::format("it is in a dependency cycle of {}: {} -> {}", counted(length, "node"),
                        join(ids, " -> "), ids.front()));
}

std::vector<int> sort_nodes(const TraceFile& file, const Graph& graph) {
  using Entry = std::pair<std::uint64_t, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  Graph dependents(graph.size());
  std::vector<int> unmet;
  for (int node = 0; node < std::ssize(graph); ++node) {
    for (const int before : graph[node]) dependents[before].push_back(node);
    unmet.push_back(static_cast<int>(graph[node].size()));
    if (graph[node].empty()) ready.emplace(file.nodes[node].id, node);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const int node : dependents[order.back()]) {
      if (--unmet[node] == 0) ready.emplace(file.nodes[node].id, node);
    }
  }
  if (order.size() < graph.size()) refuse_cycle(file, graph, unmet);
  return order;
}

}  // namespace

Dependencies resolve_dependencies(const TraceFile& file, recorded::Notes& notes) {
  IndexOfId index_of;
  for (const Node& node : file.nodes) {
    if (!index_of.emplace(node.id, index_of.size()).second) {
      file.fail(node, "an earlier node has the same id");
    }
  }
  Graph graph;
  for (const Node& node : file.nodes) graph.push_back(dependencies_of(node, file, index_of, notes));
  return {sort_nodes(file, graph), std::move(graph)};
}

}  // namespace weft::workload::chakra
