#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "backends/replay/observer.hpp"
#include "core/timeline/timeline.hpp"

namespace weft::backends {

/// Finds the chain of operations that sets the step time. Every stream keeps the chain that led to
/// where it is, and takes over the chain of whatever it had to wait for; chains that no stream
/// holds any longer are freed.
class CriticalPath final : public ReplayObserver {
 public:
  CriticalPath(const ReplayState& state, const workload::Workload& workload, Timeline& timeline);

  [[nodiscard]] Interest interest() const override;
  void on_work_done(StreamId stream, Time now) override;
  void on_woken(StreamId stream, StreamId by, Time now) override;
  void on_transfer_started(int rendezvous) override;
  void on_transfer_delivered(int rendezvous, Time now) override;

  /// Writes the track, and returns its number of slices.
  std::int64_t write();

 private:
  struct Step;
  using Chain = std::shared_ptr<Step>;

  const ReplayState& state_;
  const workload::Workload& workload_;
  Timeline& timeline_;
  Timeline::Track track_;
  std::vector<Chain> by_stream_;
  std::unordered_map<int, Chain> by_rendezvous_;
  Chain latest_;
};

}  // namespace weft::backends
