#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "collectives/best/layouts.hpp"

namespace weft::collectives {

/// Teams of one shape that make the same calls at the same time, such as a job's data-parallel
/// groups, and what is quickest for them. What is best for one alone may be slow when all do it, so
/// they choose together. With no teams added, it serves one team alone.
class Cohort {
 public:
  /// What a rule has settled.
  struct Fixed {
    const Algorithm* algorithm = nullptr;
    std::optional<Protocol> protocol;
    std::optional<int> channels;

    auto operator<=>(const Fixed&) const = default;
  };

  struct Question {
    const Team& team;
    const Collective& collective;
    Fixed fixed;
    const Profile& profile;
    PatternBuilder& builder;
    /// Whether times are a benchmark's, in which successive calls overlap.
    bool back_to_back = false;
  };

  /// Whether a team has the shape of the others, and none of their GPUs.
  [[nodiscard]] bool admits(const Team& team) const;
  /// It must outlive the cohort's use.
  void add(const Team& team);
  /// Other jobs use the fabric too, in ways that it cannot allow for.
  void expect_strangers() { has_strangers_ = true; }

  /// The algorithm, protocol and channels with which the slowest team takes least time. `usual`
  /// gives the library's own choice, which wins a tie.
  Choice choose(const Question& question, const std::function<Choice()>& usual);

 private:
  std::vector<const Team*> teams_;
  std::unordered_set<topology::GpuId> gpus_;
  bool has_strangers_ = false;
  Layouts alone_;  // of the first team
  Layouts together_;
  /// By what is fixed, and the operation, size, root and peer.
  std::map<std::tuple<Fixed, Operation, Bytes, int, int>, Choice> chosen_;
};

}  // namespace weft::collectives
