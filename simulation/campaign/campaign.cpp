#include "simulation/campaign/campaign.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "simulation/campaign/history.hpp"

namespace weft::simulation {
namespace {

/// In one history.
constexpr double failure_limit = 5e6;
/// Histories are drawn until their mean time is known so well and they hold so many failures,
/// within these numbers of them.
constexpr double wanted_error = 0.001;
constexpr double wanted_failures = 50'000;
constexpr int fewest_histories = 40;
constexpr int most_histories = 4000;
constexpr int most_trial_histories = 1000;

bool is_mean_known(std::span<const double> samples) {
  const auto count = static_cast<double>(samples.size());
  if (count < fewest_histories || samples.size() % fewest_histories != 0) return false;
  const double mean = std::reduce(samples.begin(), samples.end()) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares) / count <= wanted_error * mean;
}

/// One step stands for all, so a fault must be the same in each.
void refuse_passing_faults(const topology::Cluster& cluster, Time step_time) {
  for (const topology::Fault& fault : cluster.faults) {
    const bool is_steady = fault.every > Time()
                               ? fault.at + fault.every <= step_time
                               : fault.at == Time() && fault.until == Time::never();
    if (is_steady || !topology::is_failure(fault)) continue;
    throw InputError(fmt::format(
        "{}: in a campaign a fault holds in every step, so it needs no 'at' or 'until', or else an "
        "'every' within the step's {}; failures that come and go belong in campaign.mtbf",
        fault.where, to_string(step_time)));
  }
}

class Campaign {
 public:
  Campaign(const CampaignSpec& spec, const PlannedStep& healthy, Time step_time,
           const ProgressListener& on_progress)
      : spec_(spec),
        fabric_(healthy.planning().planner.fabric()),
        on_progress_(on_progress),
        step_(step_time.seconds()),
        nodes_(nodes_of(healthy.step())),
        parts_(fabric_, nodes_, healthy.link_loads()),
        connectivity_(fabric_, nodes_.all),
        steps_(healthy, step_time, parts_, on_progress),
        histories_({spec, parts_, connectivity_, steps_, step_time,
                    fabric_.cluster().fabric.reroute_time, healthy.step().workload.ranks(),
                    static_cast<int>(std::ranges::count(nodes_.all, true))},
                   healthy.planning().settings.seed) {}

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> found;
    ByFailingPart counts{};
    counts[FailingPart::gpu] = counts[FailingPart::node] = 1;
    for (const NetworkPart& part : parts_.all()) {
      ++counts[part.what];
      if (part.has_one_cable) ++counts[FailingPart::link];
    }
    for (std::size_t part = 0; part < counts.size(); ++part) {
      if (counts.at(part) == 0 && spec_.failure_rates.at(part) > 0) {
        found.push_back(fmt::format(
            "campaign.mtbf.{} could not have mattered: the job's network has no such part",
            failing_part_names.at(part)));
      }
    }
    if (histories_.totals().interruptions > 0 && spec_.checkpoint_time == 0 &&
        spec_.restart_time == 0) {
      found.emplace_back(
          "checkpoints and restarts take no time, so an interruption costs next to nothing; "
          "give campaign.checkpoint.time and campaign.restart_time");
    }
    return found;
  }

  CampaignResult run(double tokens_in_step) {
    CampaignResult result{.steps = std::ceil(spec_.tokens / tokens_in_step)};
    const double work = result.steps * step_;
    result.checkpoint_interval = choose_interval(work);
    std::vector<double> wall_times;
    while (std::ssize(wall_times) < most_histories &&
           !(is_mean_known(wall_times) && has_enough_failures())) {
      if (on_progress_)
        on_progress_(
            {1, [&] { return "drawing history " + with_commas(std::ssize(wall_times) + 1); }});
      const CampaignTimes times = draw({work, result.checkpoint_interval, spec_.checkpoint_time});
      wall_times.push_back(times.total());
      for (const auto& [name, part] : campaign_time_parts) result.times.*part += times.*part;
    }
    summarise(std::move(wall_times), result);
    return result;
  }

 private:
  [[nodiscard]] JobNodes nodes_of(const backends::Step& step) const {
    const std::vector<bool> none(fabric_.cluster().nodes());
    JobNodes nodes{none, none};
    const auto& programs = step.workload.program_of_rank;
    for (int rank = 0; rank < step.workload.ranks(); ++rank) {
      const int node = fabric_.node_of(step.gpu_of(rank));
      nodes.all[node] = true;
      if (programs[rank] == programs.front()) nodes.of_first_stage[node] = true;
    }
    if (nodes.of_first_stage == nodes.all) nodes.of_first_stage = none;
    return nodes;
  }

  [[nodiscard]] bool has_enough_failures() const {
    const ByFailingPart& failures = histories_.totals().failures;
    return histories_.failure_rate() == 0 ||
           std::reduce(failures.begin(), failures.end()) >= wanted_failures;
  }

  double choose_interval(double work) {
    if (spec_.checkpoint_interval && *spec_.checkpoint_interval < step_) {
      throw InputError(fmt::format("{}: checkpoint.interval is less than one step, which takes {}",
                                   spec_.where, describe_long_seconds(step_)));
    }
    // The failures of nodes alone may show at once that there are too many.
    const double interval = interval_at(histories_.node_failure_rate(), work);
    const double by_network = network_interruption_rate(work);
    return by_network > 0 ? interval_at(histories_.node_failure_rate() + by_network, work)
                          : interval;
  }

  /// For so many interruptions in a second.
  [[nodiscard]] double interval_at(double rate, double work) const {
    const double best = rate > 0 ? best_checkpoint_interval(spec_.checkpoint_time, 1 / rate) : work;
    const double interval = spec_.checkpoint_interval.value_or(std::clamp(best, step_, work));
    const double stretch = rate > 0
                               ? expected_stretch(std::min(interval, work), spec_.checkpoint_time,
                                                  spec_.restart_time, 1 / rate)
                               : 1;
    if (work * stretch * histories_.failure_rate() > failure_limit) refuse_as_endless();
    return interval;
  }

  /// It may take several dead parts to stop the job, so this is measured, on histories of a job
  /// that saves every step for nothing.
  double network_interruption_rate(double work) {
    if (histories_.failure_rate() <= histories_.node_failure_rate()) return 0;
    double exposed = 0;
    for (int drawn = 0; drawn < most_trial_histories && !has_enough_failures(); ++drawn) {
      const CampaignTimes times = draw({work, step_, 0});
      exposed += times.total() - times.waiting_for_repairs;
    }
    const double rate = histories_.totals().network_interruptions / exposed;
    histories_.clear_totals();
    return rate;
  }

  CampaignTimes draw(const JobProgress& job) {
    const std::optional<CampaignTimes> times = histories_.draw(job, 2 * failure_limit);
    if (!times) refuse_as_endless();
    return *times;
  }

  [[noreturn]] void refuse_as_endless() const {
    throw InputError(
        fmt::format("{}: something fails every {}, and the run would meet more than {} failures, "
                    "which is the limit; mtbf is that of one part, and a checkpoint, its interval "
                    "and a restart must be short beside the time between failures",
                    spec_.where, describe_long_seconds(1 / histories_.failure_rate()),
                    with_commas(std::llround(failure_limit))));
  }

  void summarise(std::vector<double> wall_times, CampaignResult& result) {
    result.histories = static_cast<int>(wall_times.size());
    std::ranges::sort(wall_times);
    const Histories::Totals& totals = histories_.totals();
    for (const auto& [name, part] : campaign_time_parts) result.times.*part /= result.histories;
    const std::size_t tenth = wall_times.size() / 10;
    result.low = std::midpoint(wall_times[tenth - 1], wall_times[tenth]);
    result.high = std::midpoint(wall_times.rbegin()[tenth - 1], wall_times.rbegin()[tenth]);
    result.interruptions = totals.interruptions / result.histories;
    result.failures = totals.failures;
    for (double& count : result.failures) count /= result.histories;
    for (const auto& [damage, seconds] : totals.seconds) {
      result.damaged_steps.push_back({parts_.kinds()[damage.kind].noun, damage.dead,
                                      steps_.time_under(damage).value_or(Time()),
                                      seconds / result.histories});
    }
    std::ranges::stable_sort(result.damaged_steps, std::greater(),
                             [this](const CampaignResult::DamagedStep& each) {
                               return each.seconds * (1 - step_ / each.step_time.seconds());
                             });
    result.replays = steps_.replays();
  }

  const CampaignSpec& spec_;
  const topology::Fabric& fabric_;
  const ProgressListener& on_progress_;
  double step_;
  JobNodes nodes_;
  NetworkParts parts_;
  Connectivity connectivity_;
  DamagedSteps steps_;
  Histories histories_;
};

}  // namespace

Result simulate_with_campaign(const Scenario& scenario, RunOptions options) {
  if (scenario.campaign && scenario.workload.training) {
    options.after_replay = [&cluster = scenario.cluster, &spec = *scenario.campaign,
                            tokens = scenario.workload.training->tokens,
                            on_progress = options.on_progress](const PlannedStep& healthy,
                                                               Result& result) {
      refuse_passing_faults(cluster, result.step_time);
      Campaign campaign(spec, healthy, result.step_time, on_progress);
      result.campaign = campaign.run(tokens);
      std::ranges::copy(campaign.warnings(), std::back_inserter(result.warnings));
    };
  }
  return simulate(scenario, options);
}

}  // namespace weft::simulation
