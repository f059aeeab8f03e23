#pragma once

#include <memory>

#include "collectives/files/task_graph.hpp"
#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// An algorithm that gives only its messages. The load form is derived from them: one phase with
/// the whole load, timed by what each message waits for.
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

 protected:
  [[nodiscard]] virtual Schedule messages(const Call& call) const = 0;
  /// By default a message waits only for its data, and each channel takes an equal part of those.
  [[nodiscard]] virtual std::shared_ptr<const TaskGraph> tasks(const Call& call) const {
    return std::make_shared<const TaskGraph>(tasks_of(call, messages(call)));
  }
};

}  // namespace weft::collectives
