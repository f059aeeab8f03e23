#pragma once

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// An algorithm that gives only its messages, which every channel runs on an equal part of the
/// data. The load form is derived from them: each step is a phase, and neighbouring steps that load
/// the same connections equally are one phase, pipelined as in a ring.
class ScheduledAlgorithm : public Algorithm {
 public:
  /// As many as a ring would get.
  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol protocol,
                             const Profile& profile) const override;
  [[nodiscard]] Schedule schedule(const Call& call, int /*channel*/) const final {
    return messages(call);
  }
  void lay_out(const Call& call, PatternBuilder& pattern) const final;
  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const final;

 private:
  [[nodiscard]] virtual Schedule messages(const Call& call) const = 0;
};

}  // namespace weft::collectives
