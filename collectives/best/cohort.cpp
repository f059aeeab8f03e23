#include "collectives/best/cohort.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <set>

#include "collectives/algorithms/grid.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/algorithms/rooted.hpp"
#include "collectives/plan/over_pcie.hpp"
#include "collectives/plan/price.hpp"
#include "core/errors.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"

namespace weft::collectives {
namespace {

/// Beyond this, `direct` is not tried where something else can run, since it routes every pair.
constexpr int most_ranks_to_pair = 128;

/// Algorithms whose partners lie anywhere on a direct network need a search for each route, and
/// swing does their job with nearer ones.
bool is_lost_on_grid(const Algorithm* algorithm, const Team& team) {
  constexpr int most_ranks_to_route = 1024;
  const bool is_blind = algorithm == &algorithms::tree() || algorithm == &algorithms::pat() ||
                        algorithm == &algorithms::halving_doubling();
  return is_blind && team.size() > most_ranks_to_route && !algorithms::Grid::obstacle(team) &&
         algorithms::Grid::of(team).is_direct();
}

/// Beyond this, the first team of a cohort stands for the rest wherever it can.
constexpr std::size_t most_teams_to_compare = 256;

/// Groups on NVSwitches of one kind share no link, and a message has only one algorithm.
bool can_hardly_differ(const Team& team, const Collective& collective) {
  const topology::Cluster& cluster = team.fabric().cluster();
  return collective.peer >= 0 || (team.domain_count() == 1 && cluster.node_runs.size() == 1 &&
                                  cluster.nvlink == topology::NvlinkWiring::switched);
}

/// A gain of less is rounding.
bool beats(Time time, Time rival) {
  return rival == Time::never() || time + Time::from_picoseconds(100) < rival.scaled(1 - 1e-7);
}

/// The library's own number for a large message, which uses all the paths that the algorithm has,
/// and then from the most to the fewest: its halves and doubles, and the powers of two. They are
/// the same at every size, so that a larger message is never quicker.
std::vector<int> channel_counts(const Algorithm& algorithm, const Team& team, Collective collective,
                                const Profile& profile) {
  collective.size = 1024_GiB;
  const int own = algorithm.channels(team, collective, Protocol::simple, profile);
  const int odd = own >> std::countr_zero(static_cast<unsigned>(own));
  std::set<int, std::greater<>> others{std::max(own, most_channels / own * own)};
  for (const int least : {1, odd}) {
    for (int count = least; count <= most_channels; count *= 2) others.insert(count);
  }
  others.erase(own);
  std::vector<int> counts{own};
  counts.insert(counts.end(), others.begin(), others.end());
  return counts;
}

/// One search. Candidates are timed on the first team alone, which can only flatter them, and the
/// most promising then on all the teams together.
class Contest {
 public:
  Contest(const Cohort::Question& question, std::span<const Team* const> teams, Layouts& alone,
          Layouts& together, bool has_strangers)
      : question_(question),
        collective_(question.collective),
        team_(*teams.front()),
        teams_(teams),
        alone_(alone),
        together_(together),
        // Outside a Clos network, its own paths would run through its neighbours' links.
        keeps_to_routing_(has_strangers && question.fixed.algorithm == nullptr &&
                          team_.domain_count() > 1 &&
                          !team_.fabric().cluster().fabric.shape->tree_radix()),
        is_regular_(topology::faults_on_links(team_.fabric().cluster().faults).empty() &&
                    !team_.fabric().hashes_routes()) {}

  Choice run(const Choice& usual) {
    usual_channels_ = usual.channels;
    const bool is_tried =
        question_.fixed.algorithm != nullptr || !is_lost_on_grid(usual.algorithm, team_);
    const Timed first{usual, is_tried ? time_alone(usual).all : Time::never()};
    Timed best = first;
    std::vector<Timed> rivals = list_quicker(best.time, true);
    if (teams_.size() == 1) return rivals.empty() ? usual : rivals.back().choice;

    if (!rivals.empty()) best = rivals.back();
    const Time alone = std::exchange(best.time, time_together(best.choice));
    if (!beats(alone, best.time)) return best.choice;
    rivals = list_quicker(best.time, false);
    rivals.insert(rivals.begin(), first);
    std::ranges::stable_sort(rivals, {}, &Timed::time);
    for (const Timed& rival : rivals) {
      if (rival.time == Time::never() || !beats(rival.time, best.time)) break;
      const Time time = time_together(rival.choice);
      if (time != Time::never() && beats(time, best.time)) best = {rival.choice, time};
    }
    return best.time == Time::never() ? usual : best.choice;
  }

 private:
  struct Timed {
    Choice choice;
    Time time;
  };
  struct Times {
    Time all = Time::never();
    /// On the links, at their nominal rates.
    Time links = Time::never();
  };

  /// Those that beat `limit` alone. With `tighten`, each must also beat all before it.
  std::vector<Timed> list_quicker(Time limit, bool tighten) {
    listed_.clear();
    limit_ = limit;
    tighten_ = tighten;
    const Algorithm* forced = question_.fixed.algorithm;
    for (const Algorithm* algorithm :
         forced != nullptr ? std::span(&forced, 1) : all_algorithms()) {
      if (why_not(*algorithm, team_, collective_.operation, question_.fixed.protocol)) continue;
      if (forced == nullptr && !is_worth_trying(*algorithm)) continue;
      for (const Algorithm* form : algorithm->forms(team_, collective_)) {
        if (!keeps_to_routing_ || !form->names_paths()) list_form(*form);
        if (limit_ < algorithm->least_time(team_, collective_).scaled(1.005)) break;
      }
    }
    return listed_;
  }

  [[nodiscard]] bool is_worth_trying(const Algorithm& algorithm) const try {
    if (&algorithm == &algorithms::direct())
      return is_point_to_point(collective_.operation) || team_.size() <= most_ranks_to_pair;
    if (algorithm.reluctance(team_) || is_lost_on_grid(&algorithm, team_)) return false;
    return beats(algorithm.least_time(team_, collective_), limit_);
  } catch (const RunError&) {  // the graph does not join the ranks
    return false;
  }

  [[nodiscard]] bool may_use(Protocol protocol) const {
    if (question_.fixed.protocol) return protocol == question_.fixed.protocol;
    // PCIe may split LL128's lines, which corrupts the data.
    return protocol != Protocol::ll128 || pcie_reach(team_) == PcieReach::none;
  }

  void list_form(const Algorithm& form) {
    const std::vector<int> counts =
        question_.fixed.channels ? std::vector{*question_.fixed.channels}
                                 : channel_counts(form, team_, collective_, question_.profile);
    const std::size_t first = listed_.size();
    for (const int channels : counts) {
      Time links = Time::never();
      for (const Protocol protocol : {Protocol::simple, Protocol::ll128, Protocol::ll}) {
        if (!form.supports(protocol) || !may_use(protocol)) continue;
        const Choice choice{&form, protocol, channels};
        const Times times = time_alone(choice);
        links = times.links;
        if (times.all == Time::never()) continue;
        // Of two that take as long, the one with fewer channels leaves more of the GPU free.
        const bool ties = tighten_ && listed_.size() > first && !beats(limit_, times.all) &&
                          channels < listed_.back().choice.channels;
        if (!ties && !beats(times.all, limit_)) continue;
        listed_.push_back({choice, times.all});
        if (tighten_) limit_ = std::min(limit_, times.all);
      }
      // Fewer channels use no more paths, unless they happen to miss a fault or a collision.
      if (is_regular_ && channels <= counts.front() && beats(limit_, links)) return;
    }
  }

  Times time_alone(const Choice& choice) { return time_on(teams_.first(1), alone_, choice); }
  Time time_together(const Choice& choice) { return time_on(teams_, together_, choice).all; }

  Times time_on(std::span<const Team* const> teams, Layouts& layouts, const Choice& choice) const {
    const auto& outlines =
        layouts.of(teams, *choice.algorithm, collective_, choice.channels, question_.builder);
    if (outlines.empty()) return {};
    Times slowest{Time(), Time()};
    for (const auto& [team, pattern] : outlines) {
      const Call call{*teams[team], collective_, choice.channels};
      const Pricing pricing{call, choice.protocol, question_.profile};
      Time links;
      for (const PhasePattern& phase : *pattern) links += pricing.on_links(phase, {});
      // A schedule's own timing takes as long as it has messages.
      if (const PhasePattern& first = pattern->front(); first.tasks && &layouts == &alone_) {
        const Time least =
            choice.algorithm->start(pricing) + pricing.on_links(first, pricing.efficiency());
        if (!beats(least, limit_)) return {Time::never(), links};
      }
      const Load load = price_pattern(pattern, *choice.algorithm, pricing);
      const Time overlap = question_.back_to_back
                               ? algorithms::overlap_between_calls(call.team, load, pricing.profile)
                               : Time();
      slowest = {std::max(slowest.all, load.time_alone() - overlap),
                 std::max(slowest.links, links)};
    }
    return {slowest.all.scaled(handicap(choice.channels)), slowest.links};
  }

  /// Links are shared by connection, so in a step a change of channels also takes bandwidth from
  /// other transfers, or gives it away. That is not worth a gain of next to nothing.
  [[nodiscard]] double handicap(int channels) const {
    constexpr double per_doubling = 0.0025;
    if (question_.back_to_back || team_.domain_count() == 1) return 1;
    return 1 + per_doubling * std::abs(std::log2(static_cast<double>(channels) / usual_channels_));
  }

  const Cohort::Question& question_;
  const Collective& collective_;
  const Team& team_;
  std::span<const Team* const> teams_;
  Layouts& alone_;
  Layouts& together_;
  bool keeps_to_routing_;
  bool is_regular_;
  int usual_channels_ = 1;

  std::vector<Timed> listed_;
  Time limit_ = Time::never();
  bool tighten_ = false;
};

}  // namespace

bool Cohort::admits(const Team& team) const {
  const auto shape = [](const Team& of) {
    return std::array{of.size(), of.domain_count(), of.smallest_domain(), of.largest_domain(),
                      of.rails()};
  };
  if (shape(team) != shape(*teams_.front())) return false;
  return std::ranges::none_of(std::views::iota(0, team.size()),
                              [&](int rank) { return gpus_.contains(team.gpu(rank)); });
}

void Cohort::add(const Team& team) {
  teams_.push_back(&team);
  for (int rank = 0; rank < team.size(); ++rank) gpus_.insert(team.gpu(rank));
}

Choice Cohort::choose(const Question& question, const std::function<Choice()>& usual) {
  const Collective& call = question.collective;
  const std::array own{&question.team};
  // Each team has its own uneven sizes, and a user's algorithm may be meant for this one alone.
  const Algorithm* named = question.fixed.algorithm;
  if (call.pair_sizes || (named != nullptr && std::ranges::count(all_algorithms(), named) == 0)) {
    Layouts layouts;
    return Contest(question, own, layouts, layouts, has_strangers_ || teams_.size() > 1)
        .run(usual());
  }
  const std::tuple key(question.fixed, call.operation, call.size, call.root, call.peer);
  if (const auto known = chosen_.find(key); known != chosen_.end()) return known->second;
  auto teams = teams_.empty() ? std::span<const Team* const>(own) : teams_;
  if (teams.size() > most_teams_to_compare && can_hardly_differ(*teams.front(), call))
    teams = teams.first(1);
  return chosen_[key] = Contest(question, teams, alone_, together_, has_strangers_).run(usual());
}

}  // namespace weft::collectives
