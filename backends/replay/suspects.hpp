#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/replay/fold.hpp"
#include "backends/replay/step.hpp"
#include "topology/fault_times.hpp"

namespace weft::backends {

/// The GPUs and links that are slower than their peers, as the replay knows them: those under a
/// fault, links thinner than the median of their tier, and ranks that take longer over the same
/// work.
class Suspects {
 public:
  /// Why some are slow. All the GPUs or all the links that one fault slows have one cause.
  struct Cause {
    std::optional<topology::Fault> fault;
    /// Without a fault, as in "carries 25 GB/s where the median of its tier is 50 GB/s".
    std::string oddity;
    bool is_of_link = false;
  };
  /// How much longer something took than it would have on the suspect's peers.
  struct Excess {
    int cause = -1;
    Time time;
  };
  /// For a fault, and for an oddity.
  using Excesses = std::array<Excess, 2>;

  /// The folding must outlive it.
  Suspects(const Step& step, const topology::Fabric& fabric, const Folding& folding);

  [[nodiscard]] const Cause& cause(int index) const { return causes_[index]; }
  [[nodiscard]] bool has_rank(int rank) const {
    return kernels_.contains(rank) || hosts_.contains(rank);
  }
  [[nodiscard]] bool has_link(LinkId link) const {
    return !links_.empty() && links_.contains(link);
  }

  [[nodiscard]] Excesses in_work(int rank, const Instruction& work, Time from, Time to) const;
  /// Of a transfer that a suspect link held back.
  [[nodiscard]] Excesses in_transfer(TransferId transfer, LinkId link, Time from, Time to) const;

 private:
  struct Suspect {
    /// Its speed beside its peers before any fault, and the cause if that is below one.
    double speed = 1;
    int oddity = -1;
    std::vector<topology::Fault> faults;
    std::vector<int> causes;  // as the faults

    void add(const topology::Fault& fault, int cause) {
      faults.push_back(fault);
      causes.push_back(cause);
    }
    [[nodiscard]] Excesses excesses(Time from, Time to, double odd_speed) const;
  };
  using Table = std::unordered_map<int, Suspect>;

  void add_slow_gpus(const topology::Fabric& fabric, const Wiring& wiring);
  void add_slow_links(const topology::Fabric& fabric, const Folding& folding);
  void add_thin_links(const topology::Fabric& fabric, const Folding& folding);
  void add_stragglers(const workload::Workload& workload, const Wiring& wiring);
  [[nodiscard]] double speed_on_thin_links(TransferId transfer, LinkId binding) const;
  int add(Cause cause);

  const Traffic& traffic_;
  std::vector<Cause> causes_;
  Table kernels_;  // by rank
  Table hosts_;    // by rank
  Table links_;
  mutable std::unordered_map<TransferId, double> speeds_on_thin_links_;
};

}  // namespace weft::backends
