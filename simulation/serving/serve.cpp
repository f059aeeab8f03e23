#include "simulation/serving/serve.hpp"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/serving/blame.hpp"
#include "simulation/serving/handover.hpp"
#include "simulation/serving/outlook.hpp"
#include "simulation/serving/router.hpp"
#include "simulation/serving/tracer.hpp"

namespace weft::simulation {
namespace {

class Service final : private EventHandler, private ReplicaClient {
 public:
  Service(const Scenario& scenario, const workload::ServingJob& job, const RunOptions& options)
      : scenario_(scenario),
        job_(job),
        requests_(job.requests.all),
        options_(options),
        result_{.journeys = std::vector<Journey>(requests_.size()),
                .history_interval = 1_ms,
                .warnings = topology::cluster_warnings(scenario.cluster)},
        fabric_(scenario, engine_, [this] { on_faults_changed(); }),
        handovers_(engine_, fabric_, *this, result_.journeys) {
    if (scenario.simulation.backend == backends::Backend::packet)
      throw InputError("a service lasts too long for the packet backend; use --backend flow");
    for (const auto* more : {&scenario.warnings, &scenario.workload.warnings})
      result_.warnings.insert(result_.warnings.end(), more->begin(), more->end());
    if (scenario.cluster.jitter > 0)
      result_.warnings.emplace_back(
          "jitter has no effect on a service, whose steps each add up many kernels");
    for (const workload::ServingPool& pool : job.pools) add_pool(pool);
    find_misfits();
  }

  std::vector<std::string> check() && {
    for (Replica& replica : replicas_) replica.check();
    return std::move(result_.warnings);
  }

  ServingResult run() && {
    if (options_.timeline != nullptr)
      tracer_.emplace(*options_.timeline, replicas_, options_.trace_ranks);
    const int at_once =
        std::clamp<int>(job_.requests.concurrency, 1, static_cast<int>(requests_.size()));
    for (int i = 0; i < at_once; ++i) send_next(Time());
    engine_.run([this] { report_progress(); });
    ensure(ended_ == std::ssize(requests_), "every request ends");
    conclude();
    return std::move(result_);
  }

 private:
  /// Any other ticket's version is one more than the request's place among all schedulers.
  static constexpr std::uint32_t is_sent = 0;

  void add_pool(const workload::ServingPool& pool) {
    const Replica::Parts parts{
        pools_.emplace_back(pool, job_.requests), engine_, fabric_, *this, job_.requests, result_};
    std::vector<Replica*> members;
    for (int index = 0, rank = pool.first_rank; index < pool.replicas; ++index) {
      std::vector<topology::PlacedRank> ranks;
      for (int i = 0; i < pool.layout.ranks(); ++i, ++rank)
        ranks.push_back({rank, scenario_.placement.empty() ? rank : scenario_.placement[rank]});
      members.push_back(&replicas_.emplace_back(parts, index, std::move(ranks)));
    }
    routers_.emplace_back(job_.router, std::move(members));
  }

  [[nodiscard]] std::optional<std::string> obstacle(const workload::Request& request) const {
    for (const PoolParts& each : pools_) {
      if (each.pool.role == workload::PoolRole::decode && request.output == 1) continue;
      if (auto why = each.needs.obstacle(request)) return why;
    }
    return std::nullopt;
  }

  void find_misfits() {
    std::string first;
    std::int64_t count = 0;
    is_misfit_.resize(requests_.size());
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      const std::optional<std::string> why = obstacle(requests_[i]);
      is_misfit_[i] = why.has_value();
      if (!why || count++ > 0) continue;
      first =
          fmt::format("request {}, with {} in and {} out, can never fit: {}", i,
                      counted(requests_[i].input, "token"), with_commas(requests_[i].output), *why);
    }
    if (count == std::ssize(requests_))
      throw InputError(first + (count > 1 ? "; nor can any other" : ""));
    if (count > 0)
      result_.warnings.push_back(
          first + (count > 1 ? fmt::format("; it and {} more are rejected", with_commas(count - 1))
                             : "; it is rejected"));
  }

  /// An open loop ignores `ready`, and keeps to its arrivals.
  void send_next(Time ready) {
    if (sent_ == std::ssize(requests_)) return;
    const Time at = job_.requests.concurrency > 0 ? ready : requests_[sent_].arrival;
    engine_.schedule(at, *this, {sent_++, is_sent});
  }

  [[nodiscard]] bool are_joined(const Replica& a, const Replica& b) const {
    return fabric_.state()->reach.joins(a.ranks().front().gpu, b.ranks().front().gpu);
  }

  void on_event(Ticket ticket) override {
    record_history();
    const int request = ticket.subject;
    Journey& journey = result_.journeys[request];
    const RequestRouter& first = routers_.front();
    const auto each = static_cast<int>(first.replicas().front()->schedulers().size());
    if (ticket.version != is_sent) {
      const auto place = static_cast<int>(ticket.version - 1);
      journey.queued = engine_.now();
      return first.replicas()[place / each]->enqueue(request, place % each);
    }
    journey.sent = journey.last_token = engine_.now();
    if (job_.requests.concurrency == 0) send_next({});
    if (is_misfit_[request]) return on_ended(request);
    const Berth berth = routers_.front().choose(requests_[request], [this](const Replica& replica) {
      return pools_.size() == 1 ||
             std::ranges::any_of(routers_.back().replicas(),
                                 [&](const Replica* other) { return are_joined(replica, *other); });
    });
    (pools_.size() > 1 ? journey.prefill_replica : journey.replica) = berth.replica->index();
    const auto place = static_cast<std::uint32_t>(berth.replica->index() * each + berth.scheduler);
    engine_.schedule(berth.replica->accept(request, berth.scheduler), *this, {request, place + 1});
  }

  void on_prefilled(int request, const Berth& berth) override {
    handovers_.offer(request, berth);
    const Berth next = routers_.back().choose(requests_[request], [&](const Replica& other) {
      return are_joined(*berth.replica, other);
    });
    result_.journeys[request].replica = next.replica->index();
    next.replica->accept(request, next.scheduler);
    next.replica->enqueue(request, next.scheduler);
  }

  void on_seated(int request, const Berth& berth) override { handovers_.start(request, berth); }

  void on_ended(int request) override {
    if (job_.requests.concurrency > 0) send_next(result_.journeys[request].last_token);
    if (++ended_ == std::ssize(requests_)) fabric_.stop();
  }

  void on_failed(int request, const std::string& why) override {
    if (failed_++ == 0) first_failure_ = why;
    handovers_.cancel(request);
    result_.journeys[request].failed = true;
    result_.journeys[request].last_token = engine_.now();
    on_ended(request);
  }

  void on_step_end(const Replica& replica, int lane, Time began, const StepCost& cost) override {
    record_history();
    if (tracer_) tracer_->add_step(replica, lane, began, engine_.now(), cost);
  }

  void on_faults_changed() {
    for (Replica& replica : replicas_) replica.on_faults_changed();
  }

  /// Catches up with the present, and thins the samples as the run grows.
  void record_history() {
    constexpr std::size_t most_samples = 256;
    while (next_sample_ < engine_.now()) {
      if (pools_.front().result.history.size() == most_samples) {
        for (PoolParts& pool : pools_) {
          std::vector<PoolLoad>& history = pool.result.history;
          for (std::size_t i = 0; i < most_samples / 2; ++i) history[i] = history[2 * i];
          history.resize(most_samples / 2);
        }
        result_.history_interval = 2 * result_.history_interval;
      }
      for (std::size_t pool = 0; pool < pools_.size(); ++pool)
        pools_[pool].result.history.push_back(load_of(routers_[pool]));
      next_sample_ += result_.history_interval;
    }
  }

  static PoolLoad load_of(const RequestRouter& pool) {
    PoolLoad total;
    for (const Replica* replica : pool.replicas()) {
      const PoolLoad own = replica->load();
      total.waiting += own.waiting;
      total.running += own.running;
      total.cache_use += own.cache_use / static_cast<double>(pool.replicas().size());
    }
    return total;
  }

  void report_progress() const {
    if (!options_.on_progress) return;
    const double fraction = static_cast<double>(ended_) / static_cast<double>(requests_.size());
    const auto describe = [&] {
      return fmt::format("{:3.0f}%  {} simulated, {} answered", 100 * fraction,
                         to_string(engine_.now()), counted(ended_, "request"));
    };
    options_.on_progress({fraction, describe, engine_.events_run()});
  }

  void conclude() {
    const auto warn = [this](const std::vector<std::string>& warnings) {
      result_.warnings.insert(result_.warnings.end(), warnings.begin(), warnings.end());
    };
    for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
      PoolResult& own = result_.pools.emplace_back(std::move(pools_[pool].result));
      std::vector<int> down;
      for (Replica* replica : routers_[pool].replicas()) {
        own.peak_cache_use = std::max(own.peak_cache_use, replica->peak_cache_use());
        if (!replica->is_up()) down.push_back(replica->index());
      }
      if (down.empty()) continue;
      warn({fmt::format("faults leave {} down at the end, and the router passes over what is down",
                        name_indices(pools_[pool].pool.replica_noun(), down))});
    }
    if (std::ranges::none_of(result_.journeys, &Journey::was_served))
      throw topology::Outage(first_failure_);
    if (failed_ > 0)
      warn({fmt::format("{} failed: {}", counted(failed_, "request"), first_failure_)});
    warn(pools_.back().costs.warnings());
    warn(fabric_.state()->planner.warnings());
    result_.events = engine_.events_run();
    if (tracer_) result_.trace_slices = tracer_->finish(job_, result_.journeys);
    if (!options_.timeline_is_trace) result_.trace_slices = 0;
  }

  const Scenario& scenario_;
  const workload::ServingJob& job_;
  std::span<const workload::Request> requests_;
  const RunOptions& options_;
  ServingResult result_;
  Engine engine_;
  LiveFabric fabric_;
  Handovers handovers_;
  std::deque<PoolParts> pools_;
  std::deque<Replica> replicas_;
  std::vector<RequestRouter> routers_;  // by pool
  std::optional<ServingTracer> tracer_;
  std::vector<bool> is_misfit_;
  int sent_ = 0;
  int ended_ = 0;
  int failed_ = 0;
  std::string first_failure_;
  Time next_sample_;
};

}  // namespace

ServingResult serve(const Scenario& scenario, const workload::ServingJob& job,
                    const RunOptions& options) {
  return Service(scenario, job, options).run();
}

ServingResult serve(const Scenario& scenario, const RunOptions& options) {
  ServingResult result = serve(scenario, *scenario.workload.serving, options);
  look_beyond_run(scenario, *scenario.workload.serving, options.on_progress, result);
  if (options.find_culprit) find_culprit(scenario, options.on_progress, result);
  return result;
}

std::vector<std::string> check_service(const Scenario& scenario) {
  return Service(scenario, *scenario.workload.serving, {}).check();
}

}  // namespace weft::simulation
