#include "collectives/algorithms/registry.hpp"
#include "collectives/algorithms/rounds.hpp"

namespace weft::collectives::algorithms {
namespace {

/// Parallel aggregated trees: one binomial tree for each chunk, all of the same shape, shifted to
/// be rooted at the chunk's owner. The nearest rank gets the most data.
class Pat final : public RoundsAlgorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "pat"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_gather || operation == Operation::reduce_scatter;
  }
  [[nodiscard]] bool supports(Protocol protocol) const override {
    return protocol == Protocol::simple;
  }

 private:
  /// A chunk goes `distance` ahead if that is the lowest bit of the way left to its owner.
  [[nodiscard]] std::vector<Round> reduce_scatter(int ranks) const override {
    std::vector<Round> all;
    for (int distance = 1; distance < ranks; distance *= 2) {
      Round& round = all.emplace_back(Round{.separate = true});
      const int count = (ranks + distance - 1) / (2 * distance);
      for (int rank = 0; rank < ranks; ++rank) {
        const int to = (rank + distance) % ranks;
        round.transfers.push_back({rank, to, to, 2 * distance, count});
      }
    }
    return all;
  }
};

}  // namespace

const Algorithm& pat() {
  static const Pat instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
