#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/replay/fold.hpp"
#include "backends/replay/step.hpp"
#include "topology/fault_times.hpp"

namespace weft::backends {

/// The GPUs and links that are slower than their peers, as the replay knows them: those under a
/// fault, links thinner than most of their tier, and ranks with more to do than most of the others.
class Suspects {
 public:
  /// Why some are slow. All that one fault slows have one cause.
  struct Cause {
    std::optional<topology::Fault> fault;
    /// Without a fault, as in "carries 25 GB/s where most of its tier carry 50 GB/s".
    std::string oddity;
    bool is_of_link = false;
  };
  /// How much longer something took than it would have on the suspect's peers.
  struct Excess {
    int cause = -1;
    Time time;
  };

  Suspects(const Step& step, const topology::Fabric& fabric, const Folding& folding);

  [[nodiscard]] const Cause& cause(int index) const { return causes_[index]; }
  [[nodiscard]] bool has_rank(int rank) const {
    return kernels_.contains(rank) || hosts_.contains(rank);
  }

  [[nodiscard]] Excess in_work(int rank, const Instruction& work, Time from, Time to) const;
  /// Of a transfer that this link held back.
  [[nodiscard]] Excess in_transfer(LinkId link, Time from, Time to) const {
    return links_.empty() ? Excess() : excess_of(links_, link, from, to);
  }

 private:
  struct Suspect {
    int cause = -1;
    /// Beside its peers, before any fault.
    double speed = 1;
    std::vector<topology::Fault> faults;
  };
  using Table = std::unordered_map<int, Suspect>;

  static Excess excess_of(const Table& table, int id, Time from, Time to);
  void add_faults(const topology::Fabric& fabric, const Folding& folding);
  void add_thin_links(const topology::Fabric& fabric, const Folding& folding);
  void add_laden_ranks(const workload::Workload& workload, const Folding& folding);
  int add(Cause cause);

  std::vector<Cause> causes_;
  Table kernels_;  // by rank
  Table hosts_;    // by rank
  Table links_;
};

}  // namespace weft::backends
