#pragma once

#include <map>
#include <vector>

#include "backends/observe/measures.hpp"
#include "backends/replay/observer.hpp"

namespace weft::backends {

/// Follows the allocations of one rank for each program, and keeps what each peak consists of.
class MemoryPeaks final : public ReplayObserver {
 public:
  explicit MemoryPeaks(const ReplayState& state);

  [[nodiscard]] Interest interest() const override;
  void on_work_done(StreamId stream, Time now) override;

  /// `stages` is indexed by program.
  void report(std::vector<StageResult>& stages) const;

 private:
  struct Ledger {
    Bytes total;
    Bytes peak;
    /// By the allocation's name.
    std::vector<Bytes> held;
    std::vector<Bytes> held_at_peak;
    bool at_peak = false;
  };

  const ReplayState& state_;
  std::map<int, Ledger> ledgers_;  // by rank
};

}  // namespace weft::backends
