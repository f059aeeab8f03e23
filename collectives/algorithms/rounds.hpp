#pragma once

#include <vector>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives::algorithms {

/// An algorithm of a few rounds, in each of which a rank sends some of the n chunks to one other.
/// It needs to describe only its reduce-scatter: the all-gather is that run backwards, and the
/// all-reduce one after the other.
class RoundsAlgorithm : public Algorithm {
 public:
  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const final;
  [[nodiscard]] Schedule schedule(const Call& call, int channel) const final;
  void lay_out(const Call& call, PatternBuilder& pattern) const final;
  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const final;

  /// The chunks first, first + stride, ..., counted modulo n. The sender gives them up.
  struct Transfer {
    int from = 0;
    int to = 0;
    int first = 0;
    int stride = 1;
    int count = 1;
  };

  struct Round {
    std::vector<Transfer> transfers;
    /// False where the chunks are already complete, and only go to their owners.
    bool reduce = true;
    /// Whether each chunk is a message of its own.
    bool separate = false;
  };

 private:
  [[nodiscard]] virtual std::vector<Round> reduce_scatter(int ranks) const = 0;
  [[nodiscard]] std::vector<Round> rounds(const Call& call) const;
};

}  // namespace weft::collectives::algorithms
