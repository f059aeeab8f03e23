#include <bit>

#include "collectives/algorithms/registry.hpp"
#include "collectives/algorithms/rounds.hpp"
#include "core/divide.hpp"

namespace weft::collectives::algorithms {
namespace {

/// Rabenseifner's algorithm: pairs at distance 1, 2, 4, ... exchange half of what they have left.
/// Ranks beyond a power of two first hand their data to one within it.
class HalvingDoubling final : public RoundsAlgorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "halving_doubling"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return is_sharded(operation);
  }

 private:
  [[nodiscard]] std::vector<Round> reduce_scatter(int ranks) const override {
    const auto core = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
    Round fold_in;
    Round hand_back{.reduce = false};
    for (int extra = core; extra < ranks; ++extra) {
      fold_in.transfers.push_back({.from = extra, .to = extra - core, .count = ranks});
      hand_back.transfers.push_back({.from = extra - core, .to = extra, .first = extra});
    }

    std::vector<Round> all;
    if (core < ranks) all.push_back(fold_in);
    for (int distance = 1; distance < core; distance *= 2) {
      Round& round = all.emplace_back();
      const int stride = 2 * distance;
      for (int rank = 0; rank < core; ++rank) {
        const int partner = rank ^ distance;
        const int first = partner % stride;
        const int count = divide_up(ranks - first, stride);
        round.transfers.push_back({rank, partner, first, stride, count});
      }
    }
    if (core < ranks) all.push_back(hand_back);
    return all;
  }
};

}  // namespace

const Algorithm& halving_doubling() {
  static const HalvingDoubling instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
