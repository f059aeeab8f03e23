#include "analysis/study/runner.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "analysis/study/searching.hpp"
#include "simulation/override.hpp"

namespace weft::analysis {
namespace {

using Finished = std::pair<std::size_t, CaseOutcome>;

/// Carries outcomes, or an exception, from the workers' threads to the caller's.
class Mailbox {
 public:
  void post(Finished finished) {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(finished));
    changed_.notify_one();
  }

  void post_current_exception() {
    const std::scoped_lock lock(mutex_);
    exception_ = std::current_exception();
    changed_.notify_one();
  }

  std::vector<Finished> collect(std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest, [this] { return !posted_.empty() || exception_; });
    if (posted_.empty() && exception_) std::rethrow_exception(exception_);
    return std::exchange(posted_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Finished> posted_;
  std::exception_ptr exception_;
};

}  // namespace

CaseOutcome CaseRunner::run(const Case& chosen, Depth depth) {
  return run(chosen, {}, study_.search != nullptr ? search_for(chosen, *study_.search) : Value(),
             depth);
}

CaseOutcome CaseRunner::resolve(const Case& chosen, const Value& layout) {
  return run(chosen, layout, {}, Depth::resolve);
}

CaseOutcome CaseRunner::run(const Case& chosen, const Value& layout, Value search, Depth depth) {
  Value scenario;
  try {
    scenario = study_.scenario_of(chosen);
    for (const Value& key : layout.children()) {
      simulation::set_scenario_key(scenario, key.key(), key);
    }
  } catch (const InputError& error) {
    return {.status = CaseStatus::invalid, .error = error.what(), .unknown_key = true};
  }
  if (!worker_) worker_ = executor_.make_worker();
  const Reply reply =
      worker_->run(make_task(std::move(scenario), std::move(search), depth), study_.timeout, stop_);
  if (stop_.stop_requested()) throw RunError("the command was stopped");
  return outcome_of(reply);
}

void run_in_pool(const Study& study, const Executor& executor, std::span<const std::size_t> indices,
                 const PoolOptions& options) {
  Mailbox mailbox;
  std::atomic<std::size_t> next = 0;
  const auto supervise = [&](const std::stop_token& stop) {
    try {
      CaseRunner runner(study, executor, stop);
      for (std::size_t at = next++; at < indices.size() && !stop.stop_requested(); at = next++) {
        mailbox.post({indices[at], runner.run(study.cases[indices[at]], options.depth)});
      }
    } catch (...) {
      mailbox.post_current_exception();
    }
  };
  std::vector<std::jthread> threads(std::min<std::size_t>(options.workers, indices.size()));
  for (std::jthread& thread : threads) thread = std::jthread(supervise);

  for (std::size_t left = indices.size(); left > 0;) {
    for (auto& [index, outcome] : mailbox.collect(std::chrono::milliseconds(200))) {
      options.on_outcome(index, std::move(outcome));
      --left;
    }
    options.on_tick();
  }
}

}  // namespace weft::analysis
