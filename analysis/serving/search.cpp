#include "analysis/serving/search.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "analysis/search/parallel.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "simulation/serving/document.hpp"
#include "simulation/serving/outlook.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"
#include "topology/reachability.hpp"

namespace weft::analysis {
namespace {

using workload::ServingJob;

std::string describe_pools(const ServingJob& job) {
  std::vector<std::string> pools;
  for (const workload::ServingPool& pool : job.pools) pools.push_back(pool.describe_layout());
  return join(pools, "; ");
}

bool ranks_before(const DeploymentTrial& a, const DeploymentTrial& b) {
  return std::tuple(a.deployment.gpus(), a.strain, a.deployment) <
         std::tuple(b.deployment.gpus(), b.strain, b.deployment);
}

void mark_frontier(std::vector<OperatingPoint>& points) {
  for (OperatingPoint& point : points) {
    point.on_frontier = std::ranges::none_of(points, [&](const OperatingPoint& other) {
      return other.per_gpu >= point.per_gpu && other.per_user >= point.per_user &&
             (other.per_gpu > point.per_gpu || other.per_user > point.per_user);
    });
  }
}

class DeploymentSearch {
 public:
  DeploymentSearch(const Value& scenario, const SearchSettings& settings,
                   const SearchOptions& options)
      : scenario_(scenario), settings_(settings), options_(options) {}

  ServingSearch run() && {
    found_.baseline = simulate(scenario_, 0, true);
    choose_layouts();
    in_parallel(layouts_.size(), [this](std::size_t i, int thread) {
      static_cast<void>(fewest({{layouts_[i]}}, &Deployment::main, thread));
    });
    search_disaggregated();
    rank();
    trace_frontier();
    found_.simulated = simulated_;
    return std::move(found_);
  }

 private:
  void in_parallel(std::size_t count, const std::function<void(std::size_t, int)>& task) const {
    run_in_parallel(count, options_.algorithms.empty() ? options_.threads : 1, task);
  }

  [[nodiscard]] simulation::RunOptions run_options(int thread) const {
    if (thread != 0 || !options_.on_progress) return {};
    return {.on_progress = [this](const Progress& /*progress*/) {
      options_.on_progress(
          {0, [this] { return counted(simulated_, "deployment") + " simulated"; }, simulated_});
    }};
  }

  /// One that misses a limit is not tested for overload, unless it `is_shown`.
  DeploymentTrial simulate(Value document, int thread, bool is_shown = false) try {
    const simulation::Scenario scenario =
        simulation::read_scenario(std::move(document), options_.algorithms);
    const ServingJob& job = *scenario.workload.serving;
    simulation::ServingResult result = simulation::serve(scenario, job, run_options(thread));
    simulation::ServingSummary summary = simulation::summarise(job, result);
    if (is_shown || summary.meets_limits()) {
      simulation::look_beyond_run(scenario, job, run_options(thread).on_progress, result);
      summary.overloaded = result.overloaded;
    }
    ++simulated_;
    DeploymentTrial trial{
        .layout = describe_pools(job),
        .meets_limits = summary.meets_limits(),
        .result = without_details(simulation::serving_document(scenario, result))};
    for (const simulation::LimitCheck& check : summary.limits)
      trial.strain.push_back(check.value / std::max(check.limit, 1_ns));
    std::ranges::sort(trial.strain, std::greater());
    return trial;
  } catch (const InputError& error) {
    return {.error = error.what()};
  } catch (const topology::Outage& error) {
    return {.error = error.what()};
  }

  bool meets_limits(const Deployment& deployment, int thread) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto known = trials_.find(deployment); known != trials_.end())
        return known->second.meets_limits;
    }
    DeploymentTrial trial = simulate(deployment.applied_to(scenario_), thread);
    trial.deployment = deployment;
    const std::scoped_lock lock(mutex_);
    return trials_.try_emplace(deployment, std::move(trial)).first->second.meets_limits;
  }

  /// Those in which the model fits. A pipeline is tried only up to twice the smallest replica that
  /// fits, since beyond that it adds no speed that replicas would not.
  void choose_layouts() {
    Value document = scenario_;
    const topology::Cluster cluster =
        simulation::read_setting(document, options_.algorithms).cluster;
    const Field workload = Field(document)["workload"];
    found_.gpus = workload["gpus"].or_else(cluster.gpus).integer(1, cluster.gpus);
    const LayoutBounds bounds{found_.gpus, cluster.gpus_per_node * cluster.nodes_per_domain,
                              models::read_model(workload["model"]).has_experts()};
    std::string refusal =
        fmt::format("no replica with these degrees fits in {}", counted(found_.gpus, "GPU"));
    for (const ReplicaLayout& layout : replica_layouts(bounds, settings_)) {
      if (layout.pp > 1 && settings_.pp.empty() && !layouts_.empty() &&
          layout.gpus() > 2 * layouts_.front().gpus())
        continue;
      ++found_.layouts;
      try {
        simulation::read_scenario(Deployment{{layout}}.applied_to(scenario_), options_.algorithms);
        layouts_.push_back(layout);
      } catch (const InputError& error) {
        ++found_.invalid_layouts;
        refusal = error.what();
      }
    }
    if (layouts_.empty()) throw InputError(refusal);
  }

  /// Doubles the replicas of one pool until they are enough, and then bisects. It starts from one
  /// since more can hurt: each has a cold cache, and may lie on a faulty part.
  std::optional<Deployment> fewest(Deployment deployment, PoolChoice Deployment::* pool,
                                   int thread) {
    int& replicas = (deployment.*pool).replicas;
    replicas = 0;
    const int most = (found_.gpus - deployment.gpus()) / (deployment.*pool).layout.gpus();
    int too_few = 0;
    do {
      if (replicas == most) return std::nullopt;
      too_few = std::exchange(replicas, std::clamp(2 * replicas, 1, most));
    } while (!meets_limits(deployment, thread));
    int enough = replicas;
    while (enough - too_few > 1) {
      replicas = (too_few + enough) / 2;
      (meets_limits(deployment, thread) ? enough : too_few) = replicas;
    }
    replicas = enough;
    return deployment;
  }

  /// The least strained of those that share all the GPUs between pools of one layout.
  std::optional<Deployment> first_disaggregated(const std::vector<ReplicaLayout>& layouts) {
    std::vector<Deployment> starts;
    for (const ReplicaLayout& layout : layouts) {
      const int replicas = found_.gpus / layout.gpus();
      for (int quarters = 1; quarters <= 3 && replicas > 1; ++quarters) {
        const int prefill = std::max(1, replicas * quarters / 4);
        const Deployment start{{layout, replicas - prefill}, {layout, prefill}};
        if (starts.empty() || starts.back() != start) starts.push_back(start);
      }
    }
    in_parallel(starts.size(), [&](std::size_t i, int thread) { meets_limits(starts[i], thread); });
    std::erase_if(starts,
                  [this](const Deployment& start) { return !trials_.at(start).error.empty(); });
    if (starts.empty()) return std::nullopt;
    return *std::ranges::min_element(starts, {}, [this](const Deployment& start) {
      return std::pair(!trials_.at(start).meets_limits, trials_.at(start).strain);
    });
  }

  /// The pools hardly affect each other, so each is made smallest in turn, beside the other.
  void search_disaggregated() {
    std::vector<ReplicaLayout> layouts = layouts_;
    if (settings_.pp.empty() && std::ranges::count(layouts, 1, &ReplicaLayout::pp) > 0)
      std::erase_if(layouts, [](const ReplicaLayout& layout) { return layout.pp > 1; });
    std::optional<Deployment> best = first_disaggregated(layouts);
    if (!best) return;
    for (PoolChoice Deployment::* pool : {&Deployment::prefill, &Deployment::main}) {
      std::vector<std::optional<Deployment>> smallest(layouts.size());
      in_parallel(layouts.size(), [&, from = *best](std::size_t i, int thread) {
        Deployment deployment = from;
        (deployment.*pool).layout = layouts[i];
        smallest[i] = fewest(deployment, pool, thread);
      });
      for (const std::optional<Deployment>& each : smallest) {
        if (each &&
            (!trials_.at(*best).meets_limits || ranks_before(trials_.at(*each), trials_.at(*best))))
          best = each;
      }
    }
    disaggregated_ = best;
  }

  void rank() {
    std::map<std::tuple<ReplicaLayout, ReplicaLayout, bool>, const DeploymentTrial*> by_layout;
    for (const auto& [deployment, trial] : trials_) {
      if (trial.error.empty() && (!found_.closest || trial.strain < found_.closest->strain))
        found_.closest = trial;
      if (!trial.meets_limits) continue;
      const DeploymentTrial*& best = by_layout[{deployment.main.layout, deployment.prefill.layout,
                                                deployment.prefill.replicas > 0}];
      if (best == nullptr || ranks_before(trial, *best)) best = &trial;
    }
    if (!found_.closest) throw InputError(trials_.begin()->second.error);
    for (const auto& [layout, trial] : by_layout) found_.candidates.push_back(*trial);
    std::ranges::sort(found_.candidates, ranks_before);
    if (std::ssize(found_.candidates) > settings_.keep) found_.candidates.resize(settings_.keep);
    if (!found_.candidates.empty()) return found_.closest.reset();
    found_.closest->result =
        simulate(found_.closest->deployment.applied_to(scenario_), 0, true).result;
  }

  /// Doubles the users until they add little.
  std::vector<OperatingPoint> points_of(const Deployment& deployment, int thread) {
    const simulation::Scenario scenario =
        simulation::read_scenario(deployment.applied_to(scenario_), options_.algorithms);
    const ServingJob& whole = *scenario.workload.serving;
    const auto count = static_cast<int>(whole.requests.all.size());
    std::vector<OperatingPoint> points;
    for (int users = deployment.main.replicas * deployment.main.layout.attention_dp;
         2 * users < count; users *= 2) {
      const int last = users * std::min(std::max(3, 16 / users), (count - 1) / users);
      ServingJob job = whole;
      job.requests.concurrency = users;
      job.requests.all.resize(last + 1);
      const simulation::ServingResult result =
          simulation::serve(scenario, job, run_options(thread));
      const simulation::ServingSummary summary = simulation::summarise(job, result);
      ++simulated_;
      if (summary.completed <= last || !summary.tpot || summary.tpot->mean == Time()) break;
      // Each answer sends a request, so these are whole rounds after the first, with all users
      // busy.
      const Time span = result.journeys[last].sent - result.journeys[users].sent;
      const double mean_output = static_cast<double>(summary.output_tokens) / (last + 1);
      const double per_gpu = (last - users) * mean_output / span.seconds() / deployment.gpus();
      const bool gains = points.empty() || per_gpu > 1.03 * points.back().per_gpu;
      points.push_back(
          {deployment, describe_pools(job), users, per_gpu, 1 / summary.tpot->mean.seconds()});
      if (!gains) break;
    }
    return points;
  }

  void trace_frontier() {
    std::vector<Deployment> deployments;
    for (const ReplicaLayout& layout : layouts_) deployments.push_back({{layout}});
    if (disaggregated_) deployments.push_back(*disaggregated_);
    std::vector<std::vector<OperatingPoint>> curves(deployments.size());
    in_parallel(deployments.size(), [&](std::size_t i, int thread) {
      try {
        curves[i] = points_of(deployments[i], thread);
      } catch (const InputError&) {  // no request fits its cache
        curves[i].clear();
      } catch (const topology::Outage&) {  // its GPUs are dead
        curves[i].clear();
      }
    });
    for (const std::vector<OperatingPoint>& curve : curves)
      found_.points.insert(found_.points.end(), curve.begin(), curve.end());
    mark_frontier(found_.points);
  }

  const Value& scenario_;
  const SearchSettings& settings_;
  const SearchOptions& options_;
  ServingSearch found_;
  std::vector<ReplicaLayout> layouts_;
  std::optional<Deployment> disaggregated_;
  std::mutex mutex_;
  std::map<Deployment, DeploymentTrial> trials_;
  std::atomic<int> simulated_ = 0;
};

}  // namespace

bool is_serving_scenario(const Value& scenario) {
  const Value* workload = scenario.find("workload");
  const Value* kind = workload != nullptr ? workload->find("kind") : nullptr;
  return kind != nullptr && kind->text() == "serving";
}

ServingSearch search_deployments(const Value& scenario, const SearchSettings& settings,
                                 const SearchOptions& options) {
  Value document = scenario;
  const Field limits = Field(document)["workload"]["limits"];
  if (!limits.is_map() ||
      !(limits["ttft"].present() || limits["tpot"].present() || limits["latency"].present()))
    limits.fail("a search needs limits to meet, such as {ttft: 1s, tpot: 40ms}");
  return DeploymentSearch(scenario, settings, options).run();
}

}  // namespace weft::analysis
