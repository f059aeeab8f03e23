// How a Fabric is built, and what its parts are called.

#include "topology/fabric.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "topology/family.hpp"
#include "topology/tiers.hpp"
#include "topology/valiant_router.hpp"

namespace weft::topology {

Fabric::Fabric(const Cluster& cluster, const FabricOptions& options)
    : cluster_(cluster),
      nodes_per_site_(cluster.nodes_per_site()),
      seed_(options.seed),
      has_queues_(options.has_queues) {
  layouts_.reserve(cluster_.node_runs.size());  // nodes point into it
  std::size_t links = 6 * static_cast<std::size_t>(cluster_.nics());
  for (const NodeRun& run : cluster_.node_runs) {
    links += layouts_.emplace_back(run.spec).graph().links.size() * run.count;
  }
  graph_.links.reserve(links);
  for (std::size_t i = 0; i < layouts_.size(); ++i) add_nodes(cluster_.node_runs[i], layouts_[i]);
  first_of_domain_.push_back(static_cast<GpuId>(gpus_.size()));

  // A fault on one link or switch of a pool needs them apart.
  const bool physical =
      options.physical ||
      std::ranges::any_of(cluster_.faults, [](const Fault& fault) { return !fault.names.empty(); });
  std::vector<std::unique_ptr<Router>> routers = build_sites(physical);
  index_cables();
  scale_links();
  choose_routers(std::move(routers), apply_faults(options));
  find_exits();
}

Fabric::~Fabric() = default;

void Fabric::add_nodes(const NodeRun& run, const NodeLayout& layout) {
  const Graph& local = layout.graph();
  std::vector<VertexId> placed(local.vertices.size());
  for (int i = 0; i < run.count; ++i) {
    const auto node = static_cast<int>(nodes_.size());
    const bool new_domain = i % run.spec.nodes_per_domain == 0;
    const int domain = gpus_.empty() ? 0 : gpus_.back().domain + (new_domain ? 1 : 0);
    if (new_domain) first_of_domain_.push_back(static_cast<GpuId>(gpus_.size()));
    nodes_.push_back({&layout, static_cast<GpuId>(gpus_.size()), static_cast<NicId>(nics_.size()),
                      static_cast<LinkId>(graph_.links.size()),
                      static_cast<VertexId>(graph_.vertices.size())});
    gpus_.resize(gpus_.size() + run.spec.gpus_per_node, {.node = node, .domain = domain});

    for (std::size_t v = 0; v < placed.size(); ++v) {
      Vertex vertex = local.vertices[v];
      if (vertex.kind != VertexKind::nvswitch) {
        vertex.node = node;
      } else if (new_domain) {
        vertex.index = domain;
      } else {
        continue;  // the nodes of a domain share the first one's NVSwitch
      }
      placed[v] = graph_.add(vertex);
      if (vertex.kind == VertexKind::nic) {
        nics_.push_back({placed[v], node, vertex.index, run.spec.nic_bandwidth});
      }
    }
    for (Link link : local.links) {
      link.from = placed[link.from];
      link.to = placed[link.to];
      graph_.links.push_back(link);
    }
  }
}

void Fabric::index_cables() {
  const auto nic_of = [this](LinkId id) {
    const Vertex& vertex = graph_.vertices[link(id).from];
    return nodes_[vertex.node].first_nic + vertex.index;
  };
  first_cable_.resize(nics_.size() + 1);
  for (LinkId id = nodes_.back().first_link; id < std::ssize(graph_.links); ++id) {
    if (link(id).kind != LinkKind::network ||
        graph_.vertices[link(id).from].kind != VertexKind::nic)
      continue;
    cables_.push_back(id);
    ++first_cable_[nic_of(id) + 1];
  }
  std::partial_sum(first_cable_.begin(), first_cable_.end(), first_cable_.begin());
  if (!std::ranges::is_sorted(cables_, {}, nic_of)) std::ranges::stable_sort(cables_, {}, nic_of);
}

void Fabric::scale_links() {
  const std::map<int, double>& scales = cluster_.tier_scales;
  for (LinkId id = 0; !scales.empty() && id < std::ssize(graph_.links); ++id) {
    if (const auto scale = scales.find(tier_of(*this, id)); scale != scales.end())
      graph_.links[id].capacity = link(id).capacity * scale->second;
  }
}

void Fabric::find_exits() {
  for (GpuId gpu = 0; gpu < std::ssize(gpus_); ++gpu) {
    const auto is_dead = [&](const NodeLayout::NicPath& nic) {
      return router_->island(nic_id(gpu, nic)) == Router::cut_off;
    };
    if (std::ranges::none_of(paths_from(gpu).to_nics, is_dead)) continue;
    std::erase_if(surviving_nics_[gpu] = paths_from(gpu).to_nics, is_dead);
  }
  for (GpuId gpu = 0; gpu < std::ssize(gpus_); ++gpu) {
    const GpuId exit = gpus_[gpu].exit = exit_in_node(gpu, any_nic);
    if (exit < 0) continue;
    const GpuId first =
        cluster_.fabric.family->has_separate_rails ? first_of_domain_[domain_of(gpu)] : gpu;
    gpus_[gpu].rail = nic_id(exit, live_nics(exit).front()) - node_at(first).first_nic;
  }
}

Fabric::Domain Fabric::domain(int index) const {
  const Node& first = node_at(first_of_domain_[index]);
  const std::size_t last = node_of(first_of_domain_[index + 1] - 1);
  return {first.first_gpu, first.first_nic,
          last + 1 < nodes_.size() ? nodes_[last + 1].first_nic : static_cast<NicId>(nics_.size()),
          first.first_link,
          nodes_[last].first_link + static_cast<LinkId>(nodes_[last].layout->graph().links.size())};
}

std::uint64_t Fabric::kind_of_domain(int index) const {
  const Domain own = domain(index);
  std::uint64_t kind = hash_of(site_of(own.first_gpu));
  for (int node = node_of(own.first_gpu); node <= node_of(first_of_domain_[index + 1] - 1); ++node)
    kind = hash_of(kind, std::bit_cast<std::uintptr_t>(nodes_[node].layout));
  for (NicId nic = own.first_nic; nic < own.end_nic; ++nic)
    kind = hash_of(kind, router_->island(nic));
  return kind;
}

GpuId Fabric::end_of_node(GpuId gpu) const {
  const std::size_t next = node_of(gpu) + 1;
  return next < nodes_.size() ? nodes_[next].first_gpu : static_cast<GpuId>(gpus_.size());
}

std::string Fabric::vertex_name(VertexId id) const {
  const Vertex& vertex = graph_.vertices[id];
  switch (vertex.kind) {
    case VertexKind::gpu:
      return fmt::format("node{}/gpu{}", vertex.node, vertex.index);
    case VertexKind::nic:
      return fmt::format("node{}/nic{}", vertex.node, vertex.index);
    case VertexKind::pcie_switch:
      return fmt::format("node{}/pcie{}", vertex.node, vertex.index);
    case VertexKind::host:
      return fmt::format("node{}/host{}", vertex.node, vertex.index);
    case VertexKind::nvswitch:
      return fmt::format("nvswitch{}", vertex.index);
    case VertexKind::network_switch:
      if (vertex.role == SwitchRole::border) return fmt::format("border{}", vertex.index);
      if (vertex.role == SwitchRole::bridge) return fmt::format("node{}/bridge", vertex.node);
      if (vertex.role == SwitchRole::port)
        return fmt::format("node{}/port{}", vertex.node, vertex.index);
      return cluster_.fabric.shape->switch_name(vertex);
  }
  broken("a vertex has a known kind");
}

std::string Fabric::link_name(LinkId id) const {
  return fmt::format("{} -> {}", vertex_name(link(id).from), vertex_name(link(id).to));
}

std::string Fabric::gpu_name(GpuId gpu) const {
  return fmt::format("node{}/gpu{}", node_of(gpu), gpu - node_at(gpu).first_gpu);
}

}  // namespace weft::topology
