#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collectives/plan/algorithm.hpp"
#include "collectives/settings.hpp"

namespace weft::collectives {

/// A group of ranks, with the patterns laid out over it so far.
struct Communicator {
  struct Cached {
    const Algorithm* algorithm;
    int channels;
    Collective collective;
    std::shared_ptr<const Pattern> pattern;
  };

  std::string name;
  Team team;
  std::vector<Cached> patterns;
};

/// Does what the communication library does with a call: chooses how to run it, and lays that
/// over the fabric. It refers to the fabric and the settings, which must outlive it.
class Planner {
 public:
  Planner(const topology::Fabric& fabric, const CollectiveSettings& settings);

  [[nodiscard]] const topology::Fabric& fabric() const { return *fabric_; }
  [[nodiscard]] const CollectiveSettings& settings() const { return *settings_; }

  [[nodiscard]] Communicator open(std::string name, std::vector<topology::GpuId> gpus) const;

  /// By the first rule that matches, and by the library's estimate for all that it leaves open.
  /// Throws InputError if the rule asks for something that cannot run.
  Choice choose(const Communicator& communicator, const Collective& collective);
  /// The same, by this rule in place of the scenario's.
  [[nodiscard]] Choice choose(const Communicator& communicator, const Collective& collective,
                              const Rule& rule) const;
  Load plan(Communicator& communicator, const Collective& collective, const Choice& choice);
  Load plan(Communicator& communicator, const Collective& collective) {
    return plan(communicator, collective, choose(communicator, collective));
  }

  /// One for each rule that has matched nothing so far, and one if any plan went beyond what the
  /// profile was calibrated on.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Later warnings are about later plans alone.
  void forget_warnings();

 private:
  const Rule* find_rule(const Communicator& communicator, const Collective& collective);
  std::shared_ptr<const Pattern> pattern_for(Communicator& communicator, const Call& call,
                                             const Algorithm& algorithm);

  const topology::Fabric* fabric_;
  const CollectiveSettings* settings_;
  PatternBuilder builder_;
  std::vector<bool> rule_matched_;
  CalibratedRange planned_;
};

}  // namespace weft::collectives
