#include "tools/workers/pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace weft::tools {
namespace {

using namespace std::chrono_literals;
using Finished = std::pair<std::size_t, analysis::CaseOutcome>;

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

void run_in_pool(const analysis::Study& study, std::span<const std::size_t> indices,
                 const PoolOptions& options) {
  Mailbox mailbox;
  std::atomic<std::size_t> next = 0;
  const auto supervise = [&](const std::stop_token& stop) {
    try {
      Worker worker(study);
      for (std::size_t at = next++; at < indices.size() && !stop.stop_requested(); at = next++) {
        mailbox.post({indices[at], worker.run(study.cases[indices[at]], options.depth, stop)});
      }
    } catch (...) {
      mailbox.post_current_exception();
    }
  };
  std::vector<std::jthread> threads(std::min<std::size_t>(options.workers, indices.size()));
  for (std::jthread& thread : threads) thread = std::jthread(supervise);

  for (std::size_t left = indices.size(); left > 0;) {
    for (auto& [index, outcome] : mailbox.collect(200ms)) {
      options.on_outcome(index, std::move(outcome));
      --left;
    }
    options.on_tick();
  }
}

}  // namespace weft::tools
