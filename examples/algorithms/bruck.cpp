// An algorithm in one file: Bruck's all-gather, which takes ceil(log2 n) steps on any n ranks.
// docs/algorithms.md says how to build it into Weft.

#include <algorithm>
#include <bit>

#include "collectives/custom/scheduled.hpp"

namespace weft::algorithms {
namespace {

class Bruck final : public ScheduledAlgorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "bruck"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return operation == Operation::all_gather;
  }

 private:
  /// Before step k, a rank has the 2^k chunks from its own upwards. It sends them 2^k ranks down.
  [[nodiscard]] Schedule messages(const Call& call) const override {
    const int n = call.ranks();
    const auto generate = [n, &team = call.team](int step, std::vector<Message>& out) {
      const int distance = 1 << step;
      for (int from = 0; from < n; ++from) {
        const Hop hop = team.hop_by_rail(from, (from + n - distance) % n);
        for (int i = 0; i < std::min(distance, n - distance); ++i) {
          out.push_back({.hop = hop, .chunk = (from + i) % n});
        }
      }
    };
    const auto steps = static_cast<int>(std::bit_width(static_cast<unsigned>(n - 1)));
    return {.chunks = n, .steps = steps, .generate = generate};
  }
};

}  // namespace

const Algorithm& bruck() {
  static const Bruck instance;
  return instance;
}

}  // namespace weft::algorithms
