#include "analysis/collectives/sweep.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "analysis/collectives/explain.hpp"
#include "analysis/collectives/testbed.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/bounds/ports.hpp"
#include "collectives/bounds/shortfall.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"
#include "topology/family.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::analysis {
namespace {

/// Up to here, a page has every algorithm timed unasked: it adds a second or so.
constexpr int most_ranks_to_compare = 2048;

/// Whether the buffer is made of one shard for each rank.
bool has_shards(collectives::Operation operation) {
  return operation == collectives::Operation::all_gather ||
         operation == collectives::Operation::reduce_scatter ||
         operation == collectives::Operation::alltoall;
}

struct Timing {
  collectives::Collective collective;
  collectives::Choice choice;
  Time time;

  [[nodiscard]] double algbw() const {
    return time > Time() ? collective.size.real() / time.seconds() : 0;
  }
  [[nodiscard]] double busbw(int ranks) const {
    return algbw() * collectives::bus_factor(collective.operation, ranks);
  }
  [[nodiscard]] std::string algorithm() const { return std::string(choice.algorithm->name()); }
};

Value row_fields(const Timing& timing, int ranks) {
  Value row = Value::map();
  row.set("bytes", timing.collective.size.count());
  if (has_shards(timing.collective.operation))
    row.set("shard_bytes", timing.collective.size.count() / ranks);
  row.set("time_s", timing.time.seconds());
  row.set("algorithm", timing.algorithm());
  row.set("protocol", to_string(timing.choice.protocol));
  row.set("channels", timing.choice.channels);
  row.set("algbw_bytes_per_s", timing.algbw());
  row.set("busbw_bytes_per_s", timing.busbw(ranks));
  return row;
}

/// The library chooses nothing for a call that it skips.
Value chosen_fields(const Timing& timing, int ranks) {
  Value row = row_fields(timing, ranks);
  if (!collectives::is_skipped(timing.collective)) return row;
  row.set("algorithm", "none");
  row.set("protocol", "none");
  row.set("channels", 0);
  return row;
}

Value obstacle_fields(const collectives::Algorithm& algorithm, const std::string& why) {
  Value fields = Value::map();
  fields.set("algorithm", algorithm.name());
  fields.set("why", why);
  return fields;
}

class Sweeper {
 public:
  Sweeper(simulation::Scenario setting, int ranks, const CollectiveSweep& sweep)
      : sweep_(sweep), ranks_(ranks), testbed_(std::move(setting), workload::all_ranks(ranks)) {
    for (const auto among : {collectives::all_algorithms(), sweep.algorithms}) {
      for (const collectives::Algorithm* algorithm : among) {
        if (algorithm->implements(sweep.operation)) algorithms_.push_back(algorithm);
      }
    }
  }

  Value run() {
    testbed_.planner.report_to(sweep_.on_progress);
    if (const auto warning = testbed_.warn_if_long(sweep_.operation, sweep_.sizes)) {
      sweep_.on_early_warning(*warning);
    }
    details_.set("operation", to_string(sweep_.operation));
    details_.set("cluster", topology::describe_cluster(testbed_.scenario.cluster));
    if (sweep_.compare) {
      compare();
    } else {
      time_choices();
    }
    if (sweep_.explain) explain();
    fields_.set("ranks", ranks_);

    std::vector<std::string> warnings = testbed_.warnings();
    const std::vector<std::string> unreached = testbed_.unreached();
    if (!sweep_.compare) warn_if_far_above_bound(warnings);
    if (sweep_.for_page) add_page_details(warnings);
    warnings.insert(warnings.end(), unreached.begin(), unreached.end());
    Value document = result_document(fields_, warnings);
    details_of(document).assign(std::move(details_));
    return document;
  }

 private:
  /// Tells the listener of the work at the size with this index.
  void report(std::string_view doing, std::size_t index) {
    latest_ = index;
    sweep_.on_progress(
        {.fraction = static_cast<double>(index) / static_cast<double>(sweep_.sizes.size()),
         .describe = [&] { return fmt::format("{} {}", doing, to_string(sweep_.sizes[index])); },
         .steps = ++reports_});
  }

  /// By this rule, or else as the scenario has it.
  Timing measure(Bytes size, const collectives::Rule* rule = nullptr) {
    const collectives::Collective collective{sweep_.operation, size};
    collectives::Planner& planner = testbed_.planner;
    const collectives::Choice choice = rule != nullptr
                                           ? planner.choose(testbed_.group, collective, *rule)
                                           : planner.choose(testbed_.group, collective);
    const auto poll = [this] { report("timing", latest_); };
    return {collective, choice,
            testbed_.time(planner.plan(testbed_.group, collective, choice), poll)};
  }

  void time_choices() {
    Value& rows = fields_.set("rows", Value::list());
    for (std::size_t i = 0; i < sweep_.sizes.size(); ++i) {
      report("timing", i);
      rows.push(chosen_fields(measure(sweep_.sizes[i]), ranks_));
    }
  }

  /// Where some ranks reach each other only through a third, not every algorithm has its routes.
  std::optional<std::string> why_unroutable(const collectives::Algorithm& algorithm) try {
    if (testbed_.fabric.cluster().fabric.family->is_connected) return std::nullopt;
    const collectives::Collective collective{sweep_.operation, sweep_.sizes.back()};
    testbed_.planner.plan(
        testbed_.group, collective,
        testbed_.planner.choose(testbed_.group, collective, {.algorithm = &algorithm}));
    return std::nullopt;
  } catch (const RunError& error) {
    report("comparing at", 0);  // which throws again if the command was stopped
    return error.what();
  }

  /// One for each algorithm that can run. The rest go in the details.
  std::vector<collectives::Rule> rules_to_compare() {
    std::vector<collectives::Rule> rules;
    Value& left_out = details_.set("not_compared", Value::list());
    for (const collectives::Algorithm* algorithm : algorithms_) {
      if (const auto why = collectives::why_not(*algorithm, testbed_.group.team, sweep_.operation,
                                                sweep_.protocol)) {
        left_out.push(obstacle_fields(*algorithm, *why));
      } else if (const auto reluctance = algorithm->reluctance(testbed_.group.team)) {
        left_out.push(obstacle_fields(*algorithm, *reluctance));
      } else if (const auto unroutable = why_unroutable(*algorithm)) {
        left_out.push(obstacle_fields(*algorithm, *unroutable));
      } else {
        rules.push_back({.algorithm = algorithm, .protocol = sweep_.protocol});
      }
    }
    return rules;
  }

  /// Adds a row for each rule at one size, and returns the fastest: null if there is no rule, or
  /// if the library skips the call.
  const collectives::Rule* time_rules(std::span<const collectives::Rule> rules, std::size_t index,
                                      Value& rows) {
    const collectives::Rule* fastest = nullptr;
    Time least = Time::never();
    for (const collectives::Rule& rule : rules) {
      report("comparing at", index);
      const Timing timing = measure(sweep_.sizes[index], &rule);
      rows.push(row_fields(timing, ranks_));
      if (timing.time >= least) continue;
      least = timing.time;
      fastest = &rule;
    }
    return collectives::is_skipped({sweep_.operation, sweep_.sizes[index]}) ? nullptr : fastest;
  }

  void compare() {
    const std::vector<collectives::Rule> rules = rules_to_compare();
    if (rules.empty()) throw InputError("no algorithm that can be compared runs here");
    Value& rows = fields_.set("rows", Value::list());
    Value& chosen = details_.set("chosen", Value::list());
    std::vector<const collectives::Rule*> fastest;
    for (std::size_t i = 0; i < sweep_.sizes.size(); ++i) {
      Value& row = chosen.push(chosen_fields(measure(sweep_.sizes[i]), ranks_));
      fastest.push_back(time_rules(rules, i, rows));
      row.set("fastest", fastest.back() != nullptr ? fastest.back()->algorithm->name() : "none");
    }
    fields_.set("crossovers", crossovers_among(fastest));
  }

  /// From the fastest rule at each size.
  Value crossovers_among(std::span<const collectives::Rule* const> fastest) {
    Value crossovers = Value::list();
    for (std::size_t i = 1; i < fastest.size(); ++i) {
      if (fastest[i] == fastest[i - 1] || fastest[i - 1] == nullptr) continue;
      Value& entry = crossovers.push(Value::map());
      entry.set("bytes", crossover(*fastest[i - 1], *fastest[i], i).count());
      entry.set("from", fastest[i - 1]->algorithm->name());
      entry.set("to", fastest[i]->algorithm->name());
    }
    return crossovers;
  }

  /// By bisection to within 1%: a size from which `after` is faster than `before`, between the one
  /// with this index and the one below it.
  Bytes crossover(const collectives::Rule& before, const collectives::Rule& after,
                  std::size_t index) {
    Bytes low = sweep_.sizes[index - 1];
    Bytes high = sweep_.sizes[index];
    while (high - low > std::max(1_B, high / 100)) {
      report("finding a crossover below", index);
      const Bytes middle = low + (high - low) / 2;
      const bool crossed = measure(middle, &after).time < measure(middle, &before).time;
      (crossed ? high : low) = middle;
    }
    return high;
  }

  const collectives::Cut& cut() {
    if (!cut_) cut_ = collectives::tightest_cut(testbed_.group.team, {sweep_.operation});
    return *cut_;
  }

  /// At the largest size, where bandwidth matters most.
  void warn_if_far_above_bound(std::vector<std::string>& warnings) {
    const collectives::Team& team = testbed_.group.team;
    const collectives::Collective largest{sweep_.operation, std::ranges::max(sweep_.sizes)};
    const collectives::Load load = testbed_.planner.plan(testbed_.group, largest);
    const Time near = collectives::port_bound(team, largest).scaled(collectives::far_above);
    if (load.starved() == nullptr && load.time_alone() < near) return;
    const auto shortfall = collectives::explain_shortfall(team, load, cut(), {load.time_alone()});
    if (!shortfall || shortfall->concern != collectives::Concern::warning) return;
    warnings.push_back(fmt::format("at {}, {} {}", to_string(largest.size),
                                   load.choice.algorithm->name(), shortfall->text));
  }

  /// Why an algorithm is not timed beside the choice, if so.
  std::optional<std::string> why_no_candidate(const collectives::Algorithm& algorithm) {
    if (auto why = algorithm.obstacle(testbed_.group.team)) return why;
    if (auto why = algorithm.operation_obstacle(testbed_.group.team, sweep_.operation)) return why;
    if (auto why = algorithm.reluctance(testbed_.group.team)) return why;
    // Routing every pair would take ten times as long as all the rest of an explanation.
    constexpr int most_ranks_to_pair = 8192;
    if (ranks_ <= most_ranks_to_pair || &algorithm != &collectives::algorithms::direct() ||
        collectives::is_point_to_point(sweep_.operation) ||
        std::ranges::count(testbed_.scenario.collectives.rules, &algorithm,
                           &collectives::Rule::algorithm) > 0) {
      return why_unroutable(algorithm);
    }
    return fmt::format(
        "it is slow to plan on more than {} ranks; give --algorithm direct to time it",
        with_commas(most_ranks_to_pair));
  }

  void explain() {
    std::vector<const collectives::Algorithm*> able;
    Value& unable = details_.set("no_candidates", Value::list());
    for (const collectives::Algorithm* algorithm : algorithms_) {
      if (const auto why = why_no_candidate(*algorithm)) {
        unable.push(obstacle_fields(*algorithm, *why));
      } else {
        able.push_back(algorithm);
      }
    }
    Value& explanations = fields_.set("explanations", Value::list());
    for (std::size_t i = 0; i < sweep_.sizes.size(); ++i) {
      report("explaining", i);
      explanations.push(
          explain_collective(testbed_, {sweep_.operation, sweep_.sizes[i]}, cut(), able));
    }
  }

  /// A page shows what is chosen among all the algorithms, whichever of the two was asked for.
  void add_page_details(const std::vector<std::string>& warnings) {
    Value& page = details_.set("page", Value::map());
    page.set("scenario", testbed_.scenario.resolved);
    Value& listed = page.set("warnings", Value::list());
    for (const std::string& warning : warnings) listed.push(warning);
    if (sweep_.compare || ranks_ > most_ranks_to_compare ||
        testbed_.scenario.simulation.backend == backends::Backend::packet) {
      return;
    }
    const std::vector<collectives::Rule> rules = rules_to_compare();
    Value& rows = page.set("compared", Value::list());
    std::vector<const collectives::Rule*> fastest(sweep_.sizes.size());
    for (std::size_t i = 0; i < fastest.size(); ++i) fastest[i] = time_rules(rules, i, rows);
    page.set("crossovers", crossovers_among(fastest));
  }

  const CollectiveSweep& sweep_;
  int ranks_;
  Testbed testbed_;
  /// Those that implement the operation.
  std::vector<const collectives::Algorithm*> algorithms_;
  std::optional<collectives::Cut> cut_;
  Value fields_ = Value::map();
  Value details_ = Value::map();
  std::int64_t reports_ = 0;
  std::size_t latest_ = 0;
};

}  // namespace

void force_at_every_size(simulation::Scenario& setting, const CollectiveSweep& sweep) {
  collectives::Rule& rule = setting.collectives.rules.front();
  const collectives::SizeRange sizes = std::exchange(rule.file_sizes, {});
  std::vector<std::string> outside;
  if (sweep.sizes.front() < sizes.least) {
    outside.push_back(fmt::format("below {} (minBytes)", to_exact_string(sizes.least)));
  }
  if (sweep.sizes.back() > sizes.most) {
    outside.push_back(fmt::format("above {} (maxBytes)", to_exact_string(sizes.most)));
  }
  if (outside.empty()) return;
  setting.warnings.push_back(fmt::format(
      "{} is timed at every size here, but MSCCL or a scenario's rule would not run it {}",
      rule.algorithm->name(), join(outside, " or ")));
}

Value sweep_collective(simulation::Scenario setting, const CollectiveSweep& sweep) {
  const int ranks = setting.cluster.gpus;
  return Sweeper(std::move(setting), ranks, sweep).run();
}

}  // namespace weft::analysis
