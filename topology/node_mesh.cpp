#include "topology/node_mesh.hpp"

#include <algorithm>
#include <cstdint>

#include "core/hash.hpp"

namespace weft::topology {
namespace {

/// Walecki's construction: all GPUs but one stand in a circle, and a ring zigzags across it and
/// returns by way of the last. Its turns cross each link once if `gpus` is odd, and else twice.
std::vector<GpuRing> zigzags(int gpus) {
  const int circle = gpus - 1;
  std::vector<GpuRing> rings;
  for (int turn = 0; turn < (gpus % 2 == 1 ? circle / 2 : circle); ++turn) {
    GpuRing ring{circle};
    for (int i = 0; i < circle; ++i) {
      ring.push_back((turn + (i % 2 == 1 ? (i + 1) / 2 : circle - i / 2)) % circle);
    }
    rings.push_back(ring);
    rings.emplace_back(ring.rbegin(), ring.rend());
  }
  return rings;
}

/// Looks for a path through all the GPUs that takes one hop from each ring, by a seeded walk: a
/// ring that has given no hop gives one, which may push another's out.
class HopFromEach {
 public:
  HopFromEach(const std::vector<GpuRing>& rings, int gpus)
      : gpus_(gpus), next_(gpus, none), previous_(gpus, none), giver_(gpus, none) {
    for (const GpuRing& ring : rings) {
      waiting_.push_back(static_cast<int>(successors_.size()));
      std::vector<int>& successor = successors_.emplace_back(gpus);
      for (int i = 0; i < gpus; ++i) successor[ring[i]] = ring[(i + 1) % gpus];
    }
  }

  /// Empty if it finds none.
  GpuRing find() {
    for (std::int64_t tries = std::int64_t{200} * gpus_ * gpus_; !waiting_.empty(); --tries) {
      if (tries == 0) return {};
      try_hop();
    }
    GpuRing path{static_cast<int>(std::ranges::find(previous_, none) - previous_.begin())};
    while (next_[path.back()] != none) path.push_back(next_[path.back()]);
    return path;
  }

  /// The ring whose hop leaves this GPU.
  [[nodiscard]] int giver(int gpu) const { return giver_[gpu]; }

 private:
  static constexpr int none = -1;

  int draw(std::size_t count) { return static_cast<int>(hash_of(++draws_) % count); }

  void give_back(int from) {
    if (from == none || next_[from] == none) return;
    waiting_.push_back(giver_[from]);
    previous_[next_[from]] = none;
    next_[from] = none;
  }

  void try_hop() {
    const int ring = waiting_[draw(waiting_.size())];
    const int from = draw(gpus_);
    const int to = successors_[ring][from];
    // Pushing out two hops is a step back, taken now and then so that the walk cannot be trapped.
    const bool step_back = next_[from] != none && previous_[to] != none;
    if (step_back && draw(static_cast<std::size_t>(gpus_) * gpus_) > 0) return;
    for (int gpu = to; gpu != none; gpu = next_[gpu]) {
      if (gpu == from) return;  // it would close a loop
    }
    give_back(from);
    give_back(previous_[to]);
    std::erase(waiting_, ring);
    next_[from] = to;
    previous_[to] = from;
    giver_[from] = ring;
  }

  int gpus_;
  std::vector<std::vector<int>> successors_;  // by ring, then GPU
  std::vector<int> waiting_;
  std::vector<int> next_;
  std::vector<int> previous_;
  std::vector<int> giver_;
  std::uint64_t draws_ = 0;
};

}  // namespace

std::vector<GpuRing> cover_mesh(int gpus) {
  if (gpus == 2) return {{0, 1}};
  if (gpus % 2 == 1) return zigzags(gpus);
  // The last GPU joins each ring of the others by splitting one of its hops. If the hops that are
  // freed form a path, they make one ring more.
  const int last = gpus - 1;
  std::vector<GpuRing> rings = zigzags(last);
  HopFromEach hops(rings, last);
  GpuRing freed = hops.find();
  if (freed.empty()) return zigzags(gpus);
  for (int i = 0; i + 1 < last; ++i) {
    GpuRing& ring = rings[hops.giver(freed[i])];
    ring.insert(std::ranges::find(ring, freed[i]) + 1, last);
  }
  freed.push_back(last);
  rings.push_back(freed);
  return rings;
}

}  // namespace weft::topology
