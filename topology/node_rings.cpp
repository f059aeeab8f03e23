#include "topology/node_rings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::topology {
namespace {

constexpr int most_rings = 12;
/// Enough to try every ring of eight GPUs.
constexpr int most_steps = 20'000;

/// Adds one ring at a time: the one that leaves the fullest link least full.
class RingSearch {
 public:
  RingSearch(const NodeLayout& layout, const std::vector<int>& gpus)
      : layout_(layout), gpus_(gpus), crossings_(layout.graph().links.size()) {}

  /// Returns the ring, and updates fullest().
  GpuRing add_ring() {
    best_ = {std::numeric_limits<double>::infinity(), 0};
    steps_ = 0;
    path_ = {0};
    extend({fullest_, 0});
    for (std::size_t i = 0; i < gpus_.size(); ++i)
      cross(best_ring_[i], best_ring_[(i + 1) % gpus_.size()], 1);
    fullest_ = best_.first;
    return best_ring_;
  }

  /// Seconds for every ring to move one byte.
  [[nodiscard]] double fullest() const { return fullest_; }

 private:
  using Cost = std::pair<double, double>;  // the fullest link, then the sum over the ring's

  Cost cross(int from, int to, int change, Cost cost = {}) {
    for (const LinkId link : layout_.from_gpu(gpus_[from]).to_gpu[gpus_[to]]) {
      crossings_[link] += change;
      const double fill =
          crossings_[link] / layout_.graph().links[link].capacity.bytes_per_second();
      cost = {std::max(cost.first, fill), cost.second + fill};
    }
    return cost;
  }

  void extend(Cost so_far) {
    const bool closing = path_.size() == gpus_.size();
    const int last = path_.back();
    for (int next = closing ? 0 : 1; next < (closing ? 1 : std::ssize(gpus_)); ++next) {
      if (++steps_ > most_steps && std::isfinite(best_.first)) return;
      if (!closing && std::ranges::count(path_, next) > 0) continue;
      const Cost cost = cross(last, next, 1, so_far);
      if (cost < best_ && closing) {
        best_ = cost;
        best_ring_ = path_;
      } else if (cost < best_) {
        path_.push_back(next);
        extend(cost);
        path_.pop_back();
      }
      cross(last, next, -1);
    }
  }

  const NodeLayout& layout_;
  const std::vector<int>& gpus_;
  std::vector<int> crossings_;  // by link
  double fullest_ = 0;
  GpuRing path_;
  GpuRing best_ring_;
  Cost best_;
  int steps_ = 0;
};

}  // namespace

std::vector<GpuRing> find_rings(const NodeLayout& layout, const std::vector<int>& gpus) {
  RingSearch search(layout, gpus);
  std::vector<GpuRing> rings;
  std::size_t best_count = 1;
  double best_rate = 0;
  while (rings.size() < most_rings) {
    rings.push_back(search.add_ring());
    const double rate = static_cast<double>(rings.size()) / search.fullest();
    if (rate > 1.01 * best_rate) {
      best_rate = rate;
      best_count = rings.size();
    }
  }
  rings.resize(best_count);
  return rings;
}

}  // namespace weft::topology
