#pragma once

#include <string_view>

#include "collectives/plan/algorithm.hpp"

namespace weft::test {

/// The ring, under a name of the user's.
class RenamedRing : public collectives::Algorithm {
 public:
  explicit RenamedRing(std::string_view name) : name_(name) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] bool implements(collectives::Operation operation) const override {
    return ring_.implements(operation);
  }
  [[nodiscard]] int channels(const collectives::Team& team,
                             const collectives::Collective& collective,
                             collectives::Protocol protocol,
                             const collectives::Profile& profile) const override {
    return ring_.channels(team, collective, protocol, profile);
  }
  [[nodiscard]] collectives::Schedule schedule(const collectives::Call& call,
                                               int channel) const override {
    return ring_.schedule(call, channel);
  }
  void lay_out(const collectives::Call& call, collectives::PatternBuilder& pattern) const override {
    ring_.lay_out(call, pattern);
  }
  [[nodiscard]] collectives::Pace pace(const collectives::PhasePattern& phase,
                                       const collectives::Pricing& pricing) const override {
    return ring_.pace(phase, pricing);
  }

 private:
  std::string_view name_;
  const collectives::Algorithm& ring_ = *collectives::find_algorithm("ring");
};

}  // namespace weft::test
