#include "collectives/best/layouts.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/errors.hpp"
#include "core/hash.hpp"

namespace weft::collectives {
namespace {

using Outlines = std::vector<Layouts::Outline>;

/// What all the teams put on each link in each phase, over the collective's size.
class Crowding {
 public:
  explicit Crowding(const topology::Fabric& fabric) : fabric_(fabric) {}

  void add(const Pattern& pattern) {
    loads_.resize(std::max(loads_.size(), pattern.size()));
    for (std::size_t index = 0; const PhasePattern& phase : pattern) {
      Phase& sum = loads_[index++];
      sum.by_link.resize(fabric_.graph().links.size());
      for (const LinkUse& use : std::views::join(phase.fluids)) {
        const topology::Link& link = fabric_.link(use.link);
        const Rate rate = link.capacity / (sum.by_link[use.link] += use.weight * phase.volume);
        Bottleneck& tightest = sum.tightest.at(static_cast<std::size_t>(link.kind));
        if (rate < tightest.rate) tightest = {rate, use.link};
      }
    }
  }

  void impose_on(Pattern& pattern) const {
    for (std::size_t index = 0; PhasePattern & phase : pattern) {
      const Phase& sum = loads_[index++];
      if (phase.volume == 0) continue;
      phase.tightest = sum.tightest;
      for (Bottleneck& tightest : phase.tightest) tightest.rate = tightest.rate * phase.volume;
    }
  }

 private:
  struct Phase {
    std::vector<double> by_link;
    std::array<Bottleneck, topology::link_kinds> tightest;
  };

  const topology::Fabric& fabric_;
  std::vector<Phase> loads_;
};

/// Equal for patterns that take the same time on equally loaded links.
std::uint64_t kind_of(const Pattern& pattern) {
  std::uint64_t kind = 0;
  for (const PhasePattern& phase : pattern) {
    kind =
        hash_of(kind, phase.volume, phase.chain.local_hops, phase.chain.network_hops,
                phase.chain.wire.seconds(), phase.longest_wire.seconds(), phase.proxy_connections);
  }
  return kind;
}

Outlines lay_out(std::span<const Team* const> teams, const Algorithm& algorithm,
                 const Collective& collective, int channels, PatternBuilder& builder) try {
  Crowding crowding(teams.front()->fabric());
  std::set<std::uint64_t> seen;
  std::vector<std::pair<std::size_t, Pattern>> kinds;
  for (std::size_t index = 0; index < teams.size(); ++index) {
    if (why_not(algorithm, *teams[index], collective.operation, std::nullopt)) return {};
    builder.discard();  // whatever an error has left
    algorithm.lay_out({*teams[index], collective, channels}, builder);
    Pattern pattern = builder.finish();
    if (teams.size() > 1) crowding.add(pattern);
    if (!seen.insert(kind_of(pattern)).second) continue;
    for (PhasePattern& phase : pattern) phase.fluids = std::vector<Footprint>(phase.fluids.size());
    kinds.emplace_back(index, std::move(pattern));
  }
  Outlines outlines;
  for (auto& [team, pattern] : kinds) {
    if (teams.size() > 1) crowding.impose_on(pattern);
    outlines.push_back({team, std::make_shared<const Pattern>(std::move(pattern))});
  }
  return outlines;
} catch (const RunError&) {  // routing has found no way
  return {};
}

bool has_whole_periods(const Outlines& outlines, int channels) {
  return std::ranges::all_of(outlines, [channels](const Layouts::Outline& outline) {
    return std::ranges::all_of(*outline.pattern, [channels](const PhasePattern& phase) {
      return phase.period > 0 && channels % phase.period == 0;
    });
  });
}

/// More channels over the same links each get less of the data, and less of each link.
Outlines with_more_channels(Outlines outlines, double factor) {
  for (Layouts::Outline& outline : outlines) {
    Pattern pattern = *outline.pattern;
    for (PhasePattern& phase : pattern) {
      phase.volume /= factor;
      phase.proxy_connections *= factor;
      for (Bottleneck& tightest : phase.tightest) tightest.rate = tightest.rate / factor;
    }
    outline.pattern = std::make_shared<const Pattern>(std::move(pattern));
  }
  return outlines;
}

}  // namespace

const Outlines& Layouts::of(std::span<const Team* const> teams, const Algorithm& algorithm,
                            const Collective& collective, int channels, PatternBuilder& builder) {
  std::map<int, Outlines>& by_channels =
      known_[{&algorithm, collective.operation, collective.root, collective.peer}];
  if (const auto found = by_channels.find(channels); found != by_channels.end())
    return found->second;
  for (const auto& [count, outlines] : by_channels) {
    if (!outlines.empty() && has_whole_periods(outlines, count) &&
        has_whole_periods(outlines, channels)) {
      return by_channels[channels] =
                 with_more_channels(outlines, static_cast<double>(channels) / count);
    }
  }
  return by_channels[channels] = lay_out(teams, algorithm, collective, channels, builder);
}

}  // namespace weft::collectives
