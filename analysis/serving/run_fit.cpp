#include "analysis/serving/run_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/search/parallel.hpp"
#include "core/cores.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"

namespace weft::analysis {
namespace {

template <class Profile>
double* figure_in(Profile& profile, std::span<const models::FittedParameter<Profile>> parameters,
                  const ProfileSetting& setting) {
  const auto found =
      std::ranges::find(parameters, setting.key, &models::FittedParameter<Profile>::key);
  const bool is_owned =
      setting.owners.empty() || std::ranges::count(setting.owners, profile.name) > 0;
  return found != parameters.end() && is_owned ? &(profile.*found->member) : nullptr;
}

/// Null if the setting is another's, or if the run has switched that cost off.
double* figure_of(workload::ServingPool& pool, const ProfileSetting& setting) {
  double* figure = figure_in(pool.gpu, models::gpu_parameters(), setting);
  if (figure == nullptr) figure = figure_in(pool.engine, models::engine_parameters(), setting);
  return figure != nullptr && *figure > 0 ? figure : nullptr;
}

Metrics metrics_of(const simulation::ServingSummary& summary) {
  Metrics metrics;
  metrics[Metric::ttft] = summary.ttft.mean.seconds();
  metrics[Metric::median_ttft] = summary.ttft.p50.seconds();
  metrics[Metric::latency] = summary.latency.mean.seconds();
  metrics[Metric::output_rate] = summary.per_second(summary.output_tokens);
  if (summary.tpot) metrics[Metric::tpot] = summary.tpot->mean.seconds();
  if (summary.itl) metrics[Metric::median_itl] = summary.itl->p50.seconds();
  return metrics;
}

Metrics predict_job(const simulation::Scenario& scenario, workload::ServingJob job,
                    std::span<const ProfileSetting> settings,
                    const ProgressListener& on_progress = {},
                    std::vector<std::string>* warnings = nullptr) {
  for (workload::ServingPool& pool : job.pools) {
    for (const ProfileSetting& setting : settings) {
      if (double* figure = figure_of(pool, setting)) *figure = setting.value;
    }
    pool.adopt_engine();
  }
  std::optional<simulation::Scenario> changed;
  if (const auto pcie = std::ranges::find(settings, pcie_figure, &ProfileSetting::key);
      pcie != settings.end())
    changed.emplace(scenario).collectives.profile.pcie.efficiency = pcie->value;
  const simulation::ServingResult result =
      simulation::serve(changed ? *changed : scenario, job, {.on_progress = on_progress});
  const simulation::ServingSummary summary = simulation::summarise(job, result);
  if (summary.rejected > 0) {
    throw InputError(*std::ranges::find_if(
        result.warnings, [](const std::string& text) { return text.starts_with("request "); }));
  }
  if (warnings != nullptr) *warnings = result.warnings;
  return metrics_of(summary);
}

/// A time to the first token swings with every unknown setting, and tells of the front end too.
/// Throughput and latency mostly repeat what the time between tokens has said.
double weight_of(const ServingRun& run, Metric metric) {
  if (metric == Metric::tpot) return 1;
  if (metric == Metric::median_itl) return 0.5;
  if (metric == Metric::ttft || metric == Metric::median_ttft)
    return run.is_well_described ? 0.25 : 0;
  return run.measured[Metric::tpot] ? 0.2 : 1;
}

bool concerns(const ProfileSetting& setting, workload::ServingPool pool) {
  if (setting.key == pcie_figure) return true;
  const bool is_of_experts = setting.key.find("expert") != std::string::npos;
  return figure_of(pool, setting) != nullptr && (!is_of_experts || pool.model.has_experts());
}

}  // namespace

Metrics predict_run(const simulation::Scenario& scenario, std::span<const ProfileSetting> settings,
                    const ProgressListener& on_progress, std::vector<std::string>* warnings) {
  return predict_job(scenario, *scenario.workload.serving, settings, on_progress, warnings);
}

std::vector<Fold> folds_by(std::span<const ServingRun> runs, std::string ServingRun::* label) {
  std::map<std::string, int> numbers;
  std::vector<int> labels;
  for (const ServingRun& run : runs)
    labels.push_back(numbers.try_emplace(run.*label, numbers.size()).first->second);
  return folds_by_label(labels);
}

ServingFit::ServingFit(std::span<const ServingRun> runs, ProfileSettings starts,
                       collectives::AddedAlgorithms algorithms, ProgressMeter& progress)
    : runs_(runs),
      starts_(std::move(starts)),
      progress_(&progress),
      // A user's own algorithms need not be safe on other threads.
      threads_(algorithms.empty() ? available_cores() : 1),
      scenarios_(runs.size()) {
  for_each(runs.size(), [&](std::size_t row) {
    if (!runs[row].error.empty()) throw InputError(runs[row].error);
    scenarios_[row] = simulation::read_scenario(runs[row].scenario, algorithms);
  });
}

std::vector<std::size_t> ServingFit::all_rows() const {
  std::vector<std::size_t> rows(runs_.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

void ServingFit::for_each(std::size_t count, const std::function<void(std::size_t)>& task) const {
  run_in_parallel(count, threads_, [&](std::size_t index, int thread) {
    if (thread == 0) progress_->tick();
    task(index);
  });
}

std::vector<Metrics> ServingFit::predict(std::span<const std::size_t> rows,
                                         const ProfileSettings& settings) const {
  std::vector<Metrics> all(rows.size());
  for_each(rows.size(),
           [&](std::size_t i) { all[i] = predict_run(scenarios_[rows[i]], settings); });
  return all;
}

std::vector<ServingFit::Term> ServingFit::terms_of(std::size_t row) const {
  // A queue makes small changes noisy, and an efficiency may have no room to rise.
  constexpr double nudge = -0.12;
  // A closed loop's slopes show within a few rounds.
  constexpr std::size_t rounds = 3;
  const simulation::Scenario& scenario = scenarios_[row];
  const Metrics whole = predict_run(scenario, around_);
  std::vector<Term> terms;
  for (std::size_t i = 0; i < metric_fields.size(); ++i) {
    const auto metric = static_cast<Metric>(i);
    const std::optional<double> measured = runs_[row].measured[metric];
    const double predicted = whole[metric].value_or(0);
    if (measured && predicted > 0 && weight_of(runs_[row], metric) > 0)
      terms.push_back({metric, weight_of(runs_[row], metric), std::log(predicted / *measured),
                       std::vector<double>(around_.size())});
  }

  workload::ServingJob job = *scenario.workload.serving;
  if (job.requests.concurrency > 0)
    job.requests.all.resize(std::min(job.requests.all.size(), rounds * job.requests.concurrency));
  const Metrics base = predict_job(scenario, job, around_);
  for (std::size_t figure = 0; figure < around_.size(); ++figure) {
    if (!concerns(around_[figure], job.pools.back())) continue;
    ProfileSettings nudged = around_;
    nudged[figure].value *= std::exp(nudge);
    const Metrics moved = predict_job(scenario, job, nudged);
    for (Term& term : terms) {
      const double before = base[term.metric].value_or(0);
      const double after = moved[term.metric].value_or(0);
      if (before > 0 && after > 0) term.slopes[figure] = std::log(after / before) / nudge;
    }
  }
  return terms;
}

void ServingFit::find_slopes(const ProfileSettings& around) {
  around_ = around;
  terms_.resize(runs_.size());
  for_each(runs_.size(), [this](std::size_t row) { terms_[row] = terms_of(row); });
}

ProfileSettings ServingFit::fit_part(std::span<const std::size_t> rows) const {
  // Servers differ far more in their PCIe than cards of one kind do, so that figure moves farther
  // for the same pull toward its start.
  const auto stretched = [this](ProfileSettings trial) {
    for (std::size_t i = 0; i < trial.size(); ++i) {
      if (trial[i].key == pcie_figure)
        trial[i].value = std::clamp(
            starts_[i].value * std::pow(trial[i].value / starts_[i].value, 4), 0.02, 1.0);
    }
    return trial;
  };
  const auto residuals_of = [&](const ProfileSettings& trial) {
    std::vector<double> moves;
    for (const ProfileSetting& setting : stretched(trial))
      moves.push_back(std::log(setting.value / around_[moves.size()].value));
    std::vector<double> residuals;
    for (const std::size_t row : rows) {
      for (const Term& term : terms_[row])
        residuals.push_back(term.weight * std::inner_product(moves.begin(), moves.end(),
                                                             term.slopes.begin(), term.residual));
    }
    return residuals;
  };
  // The pull grows with the rows, as their errors are far from independent.
  const double prior = std::min(0.25, 0.05 * std::sqrt(static_cast<double>(rows.size())));
  return stretched(fit_settings(starts_, {.noise = 0.04, .prior = prior}, residuals_of));
}

ProfileSettings ServingFit::fit_all() {
  constexpr int rounds = 3;
  ProfileSettings settings = starts_;
  for (int round = 1; round <= rounds; ++round) {
    find_slopes(settings);
    settings = fit_part(all_rows());
  }
  return settings;
}

}  // namespace weft::analysis
