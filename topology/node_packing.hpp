#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topology/node_wiring.hpp"

namespace weft::topology {

/// Fits rings of one rate into a wiring's links, as NCCL's search does: at that rate each link has
/// room for a whole number of them. A port counts as two more links, one in each direction.
class RingPacking {
 public:
  RingPacking(const Wiring& wiring, bool relayed);

  /// The first so many of `orders`, but at least `fewest`, that carry most.
  DomainRings best_prefix(std::vector<GpuRing> orders, std::size_t fewest);

  /// One ring from each of `starts`, such that together they carry `inside` between the GPUs and
  /// `nics` through the ports. None if it finds no way.
  DomainRings pack(std::span<const int> starts, Rate inside, Rate nics);

  /// The hops tried so far.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct Option {
    int gpu = 0;
    double cost = 0;  ///< Of the links that it would overfill.
    double fill = 0;
  };
  /// A link that is the only way to some GPUs from the others, as from a host to a PCIe switch.
  struct Gate {
    LinkId link = 0;
    std::vector<int> behind;  ///< In ascending order.
  };

  void find_gates();
  template <class Visit>
  void for_each_link(int from, int to, int start, const Visit& visit) const;
  void cross(int from, int to, int start, int change);
  void cross(const GpuRing& ring, int change);
  [[nodiscard]] bool overfills(const GpuRing& ring) const;
  [[nodiscard]] DomainRings rates(std::size_t rings) const;
  [[nodiscard]] bool has_room(std::span<const int> starts) const;
  [[nodiscard]] Option price(int from, int to) const;
  GpuRing cheapest_ring(int start);
  void extend(double cost);

  const Wiring& wiring_;
  bool relayed_;
  bool open_;  // the last GPU sends to its port, and not to the first
  LinkId first_port_;
  std::vector<std::vector<LinkId>> exits_;  // by GPU: the links that it can send on
  std::vector<Gate> gates_;

  // By link.
  std::vector<Rate> capacities_;
  std::vector<int> room_;
  std::vector<int> crossings_;
  std::vector<double> penalties_;

  GpuRing path_;  // the start, then the other GPUs from the last backwards
  std::vector<char> visited_;
  GpuRing best_path_;
  double best_cost_ = 0;
  std::int64_t work_ = 0;
  std::int64_t deadline_ = 0;
};

}  // namespace weft::topology
