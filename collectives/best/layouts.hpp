#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// What is needed to time an algorithm on some teams that all run it at once, kept for other sizes.
class Layouts {
 public:
  /// The pattern of one kind of team. It has no links, but the tightest of all the teams together.
  struct Outline {
    std::size_t team = 0;
    std::shared_ptr<const Pattern> pattern;
  };

  /// Empty if some team cannot run it. The teams must be the same in every call.
  const std::vector<Outline>& of(std::span<const Team* const> teams, const Algorithm& algorithm,
                                 const Collective& collective, int channels,
                                 PatternBuilder& builder);

 private:
  /// By algorithm, operation, root and peer, and then by channels.
  std::map<std::tuple<const Algorithm*, Operation, int, int>, std::map<int, std::vector<Outline>>>
      known_;
};

}  // namespace weft::collectives
