#include <algorithm>

#include "collectives/algorithms/longest_path.hpp"
#include "collectives/algorithms/pacing.hpp"
#include "collectives/algorithms/registry.hpp"

namespace weft::collectives::algorithms {
namespace {

/// Rings that run side by side: one in each domain, or one along each position in the domains.
struct Stage {
  bool across = false;
  bool reduce = false;
};

/// The ranks as a grid of domains by positions.
class Grid {
 public:
  explicit Grid(const Team& team) : team_(&team) {
    for (const Team::Domain& domain : team.domains()) wired_.push_back(team.rings_inside(domain));
  }

  [[nodiscard]] int length(const Stage& stage) const {
    return stage.across ? team_->domain_count() : team_->largest_domain();
  }
  [[nodiscard]] int rings(const Stage& stage) const { return team_->size() / length(stage); }
  /// Channels this far apart take the same links.
  [[nodiscard]] int period(const Stage& stage, int ring) const {
    if (stage.across) return team_->pair_period();
    return wired_[ring] != nullptr ? static_cast<int>(wired_[ring]->orders.size()) : 1;
  }
  /// Inside a domain, a channel's ring follows the wiring.
  [[nodiscard]] int place(const Stage& stage, int ring, int channel, int step) const {
    step %= length(stage);
    if (stage.across || wired_[ring] == nullptr) return step;
    return wired_[ring]->orders[channel % period(stage, ring)][step];
  }
  [[nodiscard]] int rank(const Stage& stage, int ring, int place) const {
    return stage.across ? team_->domains()[place].ranks[ring] : team_->domains()[ring].ranks[place];
  }
  [[nodiscard]] Hop hop(const Stage& stage, int ring, int channel, int step) const {
    return {rank(stage, ring, place(stage, ring, channel, step)),
            rank(stage, ring, place(stage, ring, channel, step + 1))};
  }

  /// Those that have something to do.
  [[nodiscard]] std::vector<Stage> stages(Operation operation) const {
    std::vector<Stage> all;
    if (operation != Operation::all_gather) all = {{false, true}, {true, true}};
    if (operation != Operation::reduce_scatter) all.insert(all.end(), {{true}, {false}});
    std::erase_if(all, [this](const Stage& stage) { return length(stage) == 1; });
    return all;
  }

  /// Across domains a rank passes on one chunk; inside, those of a whole position.
  void step(const Stage& stage, int channel, int step, std::vector<Message>& out) const {
    const int behind = stage.reduce ? step + 1 : step;
    for (int ring = 0; ring < rings(stage); ++ring) {
      for (int i = 0; i < length(stage); ++i) {
        const int owner = place(stage, ring, channel, i + length(stage) - behind);
        const int first = stage.across ? ring : 0;
        const int end = stage.across ? ring + 1 : rings(stage);
        for (int owners_ring = first; owners_ring < end; ++owners_ring) {
          out.push_back(
              {hop(stage, ring, channel, i), rank(stage, owners_ring, owner), stage.reduce});
        }
      }
    }
  }

 private:
  const Team* team_;
  std::vector<const topology::DomainRings*> wired_;  // by domain
};

/// A reduce-scatter inside each domain, then along each rail, and all-gathers back the same way.
/// The stages run one after another, as separate calls would.
class Hierarchical final : public Algorithm {
 public:
  [[nodiscard]] std::string_view name() const override { return "hierarchical"; }

  [[nodiscard]] bool implements(Operation operation) const override {
    return is_sharded(operation);
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Team& team) const override {
    if (team.smallest_domain() == team.largest_domain()) return std::nullopt;
    return "it needs equally many ranks in every NVLink domain";
  }

  [[nodiscard]] int channels(const Team& team, const Collective& collective, Protocol /*protocol*/,
                             const Profile& profile) const override {
    const int most = team.largest_domain() > 1
                         ? inner_channels(team.rings_inside(team.weakest_domain()), profile)
                         : open_channels(team, profile);
    return channels_for(collective.size, 32_KiB, most);
  }

  [[nodiscard]] Schedule schedule(const Call& call, int channel) const override {
    const Grid grid(call.team);
    std::vector<std::pair<Stage, int>> steps;
    for (const Stage& stage : grid.stages(call.operation())) {
      for (int step = 0; step + 1 < grid.length(stage); ++step) steps.emplace_back(stage, step);
    }
    return {.chunks = call.ranks(),
            .steps = static_cast<int>(steps.size()),
            .generate = [grid, steps, channel](int step, auto& out) {
              grid.step(steps[step].first, channel, steps[step].second, out);
            }};
  }

  void lay_out(const Call& call, PatternBuilder& pattern) const override {
    const Grid grid(call.team);
    for (int step = 0; const Stage& stage : grid.stages(call.operation())) {
      const int length = grid.length(stage);
      const double laps = (length - 1.0) / length;
      const double share = stage.across ? 1.0 / grid.rings(stage) : 1;
      PhasePattern& phase = pattern.start_phase(laps * share / call.channels, step);
      step += length - 1;
      for (int ring = 0; ring < grid.rings(stage); ++ring) {
        const int period = grid.period(stage, ring);
        pattern.for_each_fluid(call.channels, period, [&](int channel, int copies) {
          Chain lap;
          std::vector<Time> wires;
          for (int place = 0; place < length; ++place) {
            const Hop hop = grid.hop(stage, ring, channel, place);
            wires.push_back(pattern.add(call.team, hop, channel, copies));
            lap.extend(stage.across, wires.back());
          }
          phase.chain.keep_longer(lap.scaled(laps));
          phase.longest_wire = std::max(phase.longest_wire, longest_round_ring(wires, length - 1));
        });
      }
    }
  }

  [[nodiscard]] Pace pace(const PhasePattern& phase, const Pricing& pricing) const override {
    return ring_pace(phase, pricing);
  }
};

}  // namespace

const Algorithm& hierarchical() {
  static const Hierarchical instance;
  return instance;
}

}  // namespace weft::collectives::algorithms
