#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "workload/training/bounds/transfer_times.hpp"

namespace weft::workload {

/// What some work does to a rank's memory, from zero.
struct MemoryEffect {
  Bytes net;
  Bytes peak;

  MemoryEffect& operator+=(const MemoryEffect& next) {
    peak = std::max(peak, net + next.peak);
    net += next.net;
    return *this;
  }
};

/// How far a rank's GPU and its host have got, in seconds.
struct Clocks {
  /// The time of a clock that has no say in the other.
  static constexpr double unset = -std::numeric_limits<double>::infinity();
  double gpu = 0;
  double host = 0;
};

/// What some work does to a rank, wherever it runs. Work only adds times and takes the later of
/// two, so where it ends follows from where it ends if each clock in turn starts at zero alone.
struct Effect {
  Clocks from_gpu{0, Clocks::unset};
  Clocks from_host{Clocks::unset, 0};
  double kernels = 0;
  MemoryEffect memory;

  [[nodiscard]] Clocks after(const Clocks& start) const {
    return {std::max(start.gpu + from_gpu.gpu, start.host + from_host.gpu),
            std::max(start.gpu + from_gpu.host, start.host + from_host.host)};
  }
  Effect& operator+=(const Effect& next) {
    from_gpu = next.after(from_gpu);
    from_host = next.after(from_host);
    kernels += next.kernels;
    memory += next.memory;
    return *this;
  }
};

/// Follows a rank through its steps as ProgramWriter lays them out, with everything in its favour:
/// no member of a group is late, no link is shared, and offloaded memory is gone at once. The
/// replay can be no earlier at any step, and can hold no less.
class BestCase {
 public:
  struct Rank {
    double speed = 1;
    bool launches_matter = false;
    double sensitivity = 1;
    friend auto operator<=>(const Rank&, const Rank&) = default;
  };

  BestCase(TransferTimes& transfers, const Rank& rank) : transfers_(&transfers), rank_(rank) {}

  /// Of one block, whose transfers are forgotten at its end.
  static Effect effect_of(const models::Steps& block, TransferTimes& transfers, const Rank& rank);

  [[nodiscard]] double now() const { return clocks_.gpu; }
  [[nodiscard]] const MemoryEffect& memory() const { return memory_; }

  void run(const Effect& effect);
  void run(const models::Steps& block);
  /// Part of a block, whose rest must follow.
  void begin_block(std::span<const models::Step> steps);
  void wait_until(double time) { clocks_.gpu = std::max(clocks_.gpu, time); }

 private:
  /// The end of a transfer: its time, and how much of the time until then is not kernels' work.
  struct Done {
    double time = Clocks::unset;
    double lost = Clocks::unset;
  };

  void take(const models::step::Kernel& kernel);
  void take(const models::step::Start& start);
  void take(const models::step::Finish& finish);
  void take(const models::step::Hold& hold);
  void take(const models::step::Sync& sync);
  void take(const models::step::Offload& offload);
  void take(const models::step::FinishOffload& finish);
  /// Messages involve another stage, so they are the caller's.
  static void take(const models::step::Receive& /*receive*/) {}
  static void take(const models::step::EndPass& /*end*/) {}
  void await_launches();

  TransferTimes* transfers_;
  Rank rank_;
  Clocks clocks_;
  double kernels_ = 0;
  double launches_ = 0;
  MemoryEffect memory_;
  std::array<Done, models::axis_names.size()> streams_;
  std::map<std::pair<models::Axis, int>, Done> lanes_;
  std::map<int, Bytes> reloads_;
};

}  // namespace weft::workload
