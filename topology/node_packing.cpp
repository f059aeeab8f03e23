#include "topology/node_packing.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace weft::topology {
namespace {

// In hops tried, beyond those that it takes to lay each ring once.
constexpr std::int64_t work_for_a_ring = 3'000;
constexpr std::int64_t work_for_a_packing = 100'000;

}  // namespace

RingPacking::RingPacking(const Wiring& wiring, bool relayed)
    : wiring_(wiring),
      relayed_(relayed),
      open_(!relayed && !wiring.ports.empty()),
      first_port_(static_cast<LinkId>(wiring.capacities.size())),
      exits_(wiring.gpus),
      capacities_(wiring.capacities) {
  for (const Wiring::Port& port : wiring.ports) capacities_.insert(capacities_.end(), 2, port.rate);
  for (int from = 0; from < wiring.gpus; ++from) {
    std::vector<LinkId>& exits = exits_[from];
    for (int to = 0; to < wiring.gpus; ++to) {
      if (const auto links = wiring.hop(from, to).links; !links.empty()) exits.push_back(links[0]);
    }
    std::ranges::sort(exits);
    exits.erase(std::unique(exits.begin(), exits.end()), exits.end());
  }
  find_gates();
}

void RingPacking::find_gates() {
  std::vector<std::vector<int>> senders(first_port_);
  std::vector<std::vector<int>> receivers(first_port_);
  for (int to = 0; to < wiring_.gpus; ++to) {
    for (int from = 0; from < wiring_.gpus; ++from) {
      for (const LinkId link : wiring_.hop(from, to).links) {
        senders[link].push_back(from);
        if (receivers[link].empty() || receivers[link].back() != to) receivers[link].push_back(to);
      }
    }
  }
  for (LinkId link = 0; link < first_port_; ++link) {
    const std::vector<int>& behind = receivers[link];
    const auto entering = std::ranges::count_if(
        senders[link], [&](int from) { return !std::ranges::binary_search(behind, from); });
    const auto ways_in = std::ssize(behind) * (wiring_.gpus - std::ssize(behind));
    if (entering > 0 && entering == ways_in) gates_.push_back({link, behind});
  }
}

template <class Visit>
void RingPacking::for_each_link(int from, int to, int start, const Visit& visit) const {
  const int next = to == start && open_ ? wiring_.lender_of[from] : to;
  for (const LinkId link : wiring_.hop(from, next).links) visit(link);
  if (to != start || wiring_.ports.empty()) return;
  visit(first_port_ + 2 * wiring_.port_of[start]);
  visit(first_port_ + 2 * wiring_.port_of[open_ ? from : start] + 1);
}

void RingPacking::cross(int from, int to, int start, int change) {
  for_each_link(from, to, start, [&](LinkId link) { crossings_[link] += change; });
}

void RingPacking::cross(const GpuRing& ring, int change) {
  for (std::size_t i = 0; i < ring.size(); ++i) {
    cross(ring[i], ring[(i + 1) % ring.size()], ring[0], change);
  }
}

bool RingPacking::overfills(const GpuRing& ring) const {
  bool over = false;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    for_each_link(ring[i], ring[(i + 1) % ring.size()], ring[0],
                  [&](LinkId link) { over = over || crossings_[link] > room_[link]; });
  }
  return over;
}

DomainRings RingPacking::rates(std::size_t rings) const {
  DomainRings found{.relayed = relayed_};
  for (LinkId link = 0; link < std::ssize(capacities_); ++link) {
    if (crossings_[link] == 0) continue;
    Rate& rate = link < first_port_ ? found.inside : found.nics;
    rate = std::min(rate, capacities_[link] * static_cast<double>(rings) / crossings_[link]);
  }
  return found;
}

DomainRings RingPacking::best_prefix(std::vector<GpuRing> orders, std::size_t fewest) {
  crossings_.assign(capacities_.size(), 0);
  DomainRings best;
  std::size_t best_count = 0;
  for (std::size_t count = 1; count <= orders.size(); ++count) {
    cross(orders[count - 1], 1);
    if (count < fewest) continue;
    const DomainRings found = rates(count);
    const bool gains = std::min(found.inside, found.nics) > std::min(best.inside, best.nics);
    if (best_count == 0 || gains || carry_more(found, best)) {
      best = found;
      best_count = count;
    }
  }
  orders.resize(best_count);
  best.orders = std::move(orders);
  return best;
}

/// What can be told without a search, which is slow to fail: every ring comes in by a port, passes
/// every gate unless it starts behind it, and leaves every GPU.
bool RingPacking::has_room(std::span<const int> starts) const {
  const auto rings = std::ssize(starts);
  std::vector<int> entering(wiring_.ports.size());
  for (const int start : starts) {
    if (entering.empty()) break;
    const int port = wiring_.port_of[start];
    if (++entering[port] > room_[first_port_ + 2 * port]) return false;
  }
  for (const Gate& gate : gates_) {
    const auto passing = std::ranges::count_if(starts, [&](int start) {
      return !open_ || !std::ranges::binary_search(gate.behind, start);
    });
    if (passing > room_[gate.link]) return false;
  }
  std::int64_t must_end = 0;
  for (int gpu = 0; gpu < wiring_.gpus && !wiring_.hops.empty(); ++gpu) {
    std::int64_t left = rings;
    for (const LinkId link : exits_[gpu]) left -= room_[link];
    if (left > (open_ ? room_[first_port_ + 2 * wiring_.port_of[gpu] + 1] : 0)) return false;
    must_end += std::max<std::int64_t>(left, 0);
  }
  return must_end <= rings;
}

RingPacking::Option RingPacking::price(int from, int to) const {
  Option option{.gpu = from};
  for_each_link(from, to, path_[0], [&](LinkId link) {
    if (crossings_[link] >= room_[link]) option.cost += penalties_[link];
    option.fill += (crossings_[link] + 1) / std::max(capacities_[link].bytes_per_second(), 1.0);
  });
  return option;
}

void RingPacking::extend(double cost) {
  const int gpus = wiring_.gpus;
  const int start = path_[0];
  const int to = path_.back();
  if (std::ssize(path_) == gpus) {
    cost += price(start, to).cost;
    if (cost < best_cost_) std::tie(best_cost_, best_path_) = std::tie(cost, path_);
    return;
  }
  std::vector<Option> options;
  for (int behind = 1; behind < gpus; ++behind) {
    const int from = (to + gpus - behind) % gpus;
    const bool barred = to == start && relayed_ && !wiring_.hop(from, to).nvlink;
    if (visited_[from] == 0 && !barred) options.push_back(price(from, to));
  }
  work_ += std::ssize(options);
  std::ranges::stable_sort(options, {}, [](const Option& o) { return std::pair(o.cost, o.fill); });
  for (const Option& option : options) {
    if (cost + option.cost >= best_cost_ || (work_ > deadline_ && !best_path_.empty())) return;
    cross(option.gpu, to, start, 1);
    visited_[option.gpu] = 1;
    path_.push_back(option.gpu);
    extend(cost + option.cost);
    path_.pop_back();
    visited_[option.gpu] = 0;
    cross(option.gpu, to, start, -1);
  }
}

/// It is built backwards, since the way out has the fewest choices.
GpuRing RingPacking::cheapest_ring(int start) {
  path_ = {start};
  visited_.assign(wiring_.gpus, 0);
  visited_[start] = 1;
  best_path_.clear();
  best_cost_ = std::numeric_limits<double>::infinity();
  deadline_ = work_ + work_for_a_ring + std::int64_t{wiring_.gpus} * wiring_.gpus;
  extend(0);
  if (!best_path_.empty()) std::reverse(best_path_.begin() + 1, best_path_.end());
  return best_path_;
}

/// Rings that overfill a link are laid again, and a link costs more each time it stays too full.
DomainRings RingPacking::pack(std::span<const int> starts, Rate inside, Rate nics) {
  const auto count = static_cast<double>(starts.size());
  room_.clear();
  for (LinkId link = 0; link < std::ssize(capacities_); ++link) {
    const Rate wanted = link < first_port_ ? inside : nics;
    const double room = wanted > Rate() ? capacities_[link] / wanted * count + 1e-9 : count * 1e4;
    room_.push_back(static_cast<int>(std::min(room, count * wiring_.gpus)));
  }
  if (!has_room(starts)) return {};
  crossings_.assign(capacities_.size(), 0);
  penalties_.assign(capacities_.size(), 1);

  std::vector<GpuRing> rings;
  const std::int64_t began = work_;
  for (const int start : starts) {
    if (rings.emplace_back(cheapest_ring(start)).empty()) return {};
    cross(rings.back(), 1);
  }
  const std::int64_t end = work_ + work_for_a_packing + 2 * (work_ - began);
  while (std::ranges::any_of(rings, [this](const GpuRing& ring) { return overfills(ring); })) {
    if (work_ > end) return {};
    work_ += std::ssize(capacities_);
    for (std::size_t link = 0; link < capacities_.size(); ++link) {
      if (crossings_[link] > room_[link]) ++penalties_[link];
    }
    for (GpuRing& ring : rings) {
      if (!overfills(ring)) continue;
      cross(ring, -1);
      ring = cheapest_ring(ring[0]);
      cross(ring, 1);
    }
  }
  DomainRings found = rates(rings.size());
  found.orders = std::move(rings);
  return found;
}

}  // namespace weft::topology
