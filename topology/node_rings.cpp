// Which rings a domain gets: constructed where its GPUs are a full mesh, and then searched for.

#include <algorithm>
#include <tuple>

#include "topology/node_mesh.hpp"
#include "topology/node_packing.hpp"
#include "topology/node_wiring.hpp"

namespace weft::topology {
namespace {

/// More rings mean more channels, which are not worth a smaller gain than this.
constexpr double least_gain = 1.02;
/// Rings reach nearly all of a NIC's nominal rate, but as little as 72% of that between GPUs.
constexpr double nvlink_margin = 1.4;
/// In hops tried.
constexpr std::int64_t work_for_a_domain = 4'000'000;

Rate carried(const DomainRings& rings) {
  return std::min(rings.inside, rings.nics);
}

Rate with_margin(const DomainRings& rings) {
  return std::min(rings.inside, rings.nics * nvlink_margin);
}

/// Where each of `count` rings starts. Every port gets one, and then the least loaded another.
std::vector<int> deal_starts(const Wiring& wiring, std::size_t count) {
  std::vector<int> starts;
  std::vector<int> dealt(wiring.ports.size());
  const auto load = [&](std::size_t port) {
    return dealt[port] == 0 ? 0 : (dealt[port] + 1) / wiring.ports[port].rate.bytes_per_second();
  };
  while (starts.size() < count) {
    if (wiring.ports.empty()) {
      starts.push_back(static_cast<int>(starts.size()) % wiring.gpus);
      continue;
    }
    std::size_t least = 0;
    for (std::size_t port = 1; port < dealt.size(); ++port) {
      if (load(port) < load(least)) least = port;
    }
    ++dealt[least];
    starts.push_back(wiring.ports[least].head);
  }
  return starts;
}

/// The rings that cover a full mesh, those on a slow link last, each turned to its start.
std::vector<GpuRing> mesh_rings(const Wiring& wiring) {
  std::vector<std::pair<Rate, GpuRing>> cover;
  for (const GpuRing& ring : cover_mesh(wiring.gpus)) {
    Rate slowest = Rate::unlimited();
    for (int i = 0; i < wiring.gpus; ++i) {
      const LinkId link = wiring.hop(ring[i], ring[(i + 1) % wiring.gpus]).links[0];
      slowest = std::min(slowest, wiring.capacities[link]);
    }
    cover.emplace_back(slowest, ring);
  }
  std::ranges::stable_sort(cover, std::greater(), &std::pair<Rate, GpuRing>::first);

  std::size_t count = cover.size();
  if (!wiring.ports.empty()) {
    count = std::max(count + wiring.ports.size(), static_cast<std::size_t>(wiring.most_rings));
  }
  std::vector<GpuRing> rings;
  for (const int start : deal_starts(wiring, count)) {
    GpuRing& ring = rings.emplace_back(cover[rings.size() % cover.size()].second);
    std::ranges::rotate(ring, std::ranges::find(ring, start));
  }
  return rings;
}

/// Paths that cover a full mesh, one from and one to each GPU: the rings of a mesh with one GPU
/// more, which stands for the network.
std::vector<GpuRing> mesh_paths(const Wiring& wiring) {
  std::vector<std::tuple<int, bool, int, GpuRing>> paths;
  std::vector<int> begun(wiring.gpus);
  for (GpuRing& ring : cover_mesh(wiring.gpus + 1)) {
    std::ranges::rotate(ring, std::ranges::find(ring, wiring.gpus) + 1);
    ring.pop_back();
    const int port = wiring.port_of[ring[0]];
    paths.emplace_back(begun[ring[0]]++, wiring.ports[port].head != ring[0], port, ring);
  }
  std::ranges::sort(paths);
  std::vector<GpuRing> orders;
  orders.reserve(paths.size());
  for (const auto& path : paths) orders.push_back(std::get<GpuRing>(path));
  return orders;
}

}  // namespace

bool carry_more(const DomainRings& rings, const DomainRings& others) {
  const double gain = least_gain * (1 - 1e-6);
  return carried(rings) > carried(others) * gain ||
         (carried(rings) >= carried(others) * (1 - 1e-6) &&
          with_margin(rings) > with_margin(others) * gain);
}

DomainRings find_rings(const Wiring& wiring, bool relayed) {
  RingPacking packing(wiring, relayed);
  const std::size_t fewest = std::max<std::size_t>(wiring.ports.size(), 1);
  DomainRings best;
  if (!wiring.hops.empty() && std::ranges::all_of(wiring.hops, &Wiring::Hop::nvlink)) {
    const bool open = !relayed && !wiring.ports.empty();
    best = packing.best_prefix(open ? mesh_paths(wiring) : mesh_rings(wiring), fewest);
  } else {
    best = packing.pack(deal_starts(wiring, fewest), Rate(), Rate());
    if (best.orders.empty()) return best;
  }

  const auto improve = [&](std::span<const int> starts, Rate inside, Rate nics) {
    if (packing.work() > work_for_a_domain) return false;
    DomainRings found = packing.pack(starts, inside, nics);
    if (found.orders.empty() || !carry_more(found, best)) return false;
    best = std::move(found);
    return true;
  };
  const auto most = std::max(fewest, static_cast<std::size_t>(wiring.most_rings));
  const std::vector<int> all_starts = deal_starts(wiring, most);
  for (std::size_t count = fewest; count <= most; ++count) {
    const auto starts = std::span(all_starts).first(count);
    for (bool improved = true; improved;) {
      const Rate more = std::max(carried(best) * least_gain, Rate(1));
      const bool tight = !wiring.ports.empty() && best.inside < best.nics * nvlink_margin;
      improved = improve(starts, more, more) ||
                 (tight && improve(starts, best.inside * least_gain, carried(best)));
    }
  }
  return best;
}

}  // namespace weft::topology
