#include "collectives/plan/price.hpp"

#include <algorithm>
#include <tuple>

#include "collectives/plan/over_pcie.hpp"

namespace weft::collectives {
namespace {

/// Lengthens the chain to what the buffers allow, and notes in the phase where they are the limit.
void limit_bytes_in_flight(const PhasePattern& pattern, const Pricing& pricing, Pace& pace,
                           LoadPhase& phase) {
  const Time on_links = pricing.on_links(pattern, pace.efficiency);
  const RemoteHop* slowest = nullptr;
  Time longest;
  for (const RemoteHop& hop : pattern.remote_hops) {
    const double payload = pricing.bytes(pattern) * hop.share / pace.buffers;
    const Time time = pricing.through_buffer(payload, hop.wire);
    if (time > on_links) phase.buffers_busy = std::max(phase.buffers_busy, time);
    const bool overflows = payload > pricing.profile.buffer[pricing.protocol].real();
    if (overflows && time > longest) std::tie(slowest, longest) = std::pair(&hop, time);
  }
  pace.chain = std::max(pace.chain, longest);
  // A ring's own chain waits for the same round trips, and may come out a little longer.
  if (longest > on_links && longest / pace.chain > 0.8) phase.starved = slowest;
}

LoadPhase price(const PhasePattern& pattern, const Algorithm& algorithm, const Pricing& pricing) {
  Pace pace = algorithm.pace(pattern, pricing);
  slow_over_pcie(pattern, pricing, pace);
  LoadPhase phase{.delay = pace.delay,
                  .bytes = pattern.fluids.empty() ? 0 : pricing.bytes(pattern),
                  .efficiency = pace.efficiency,
                  .cap = pace.cap,
                  .alone = pattern.bottleneck(pace.efficiency)};
  if (phase.bytes == 0) {
    phase.delay += pace.chain;
    phase.alone = {};
    return phase;
  }
  limit_bytes_in_flight(pattern, pricing, pace, phase);
  // Latency overlaps transfer, so a long chain shows as a lower rate and frees the links. A chain
  // that matches the transfer to within rounding leaves the link as the cause.
  if (pace.chain > transfer_time(phase.bytes, pace.rate(pattern)) + Time::from_picoseconds(1)) {
    phase.cap = Rate(phase.bytes / pace.chain.seconds());
  }
  if (phase.cap < phase.alone.rate) phase.alone = {.rate = phase.cap};
  return phase;
}

}  // namespace

Load price_pattern(std::shared_ptr<const Pattern> pattern, const Algorithm& algorithm,
                   const Pricing& pricing) {
  Load load{.collective = pricing.call.collective,
            .choice = {&algorithm, pricing.protocol, pricing.call.channels},
            .pattern = std::move(pattern),
            .buffer = pricing.profile.buffer[pricing.protocol]};
  for (const PhasePattern& phase : *load.pattern)
    load.phases.push_back(price(phase, algorithm, pricing));
  load.phases.front().delay += algorithm.start(pricing);
  return load;
}

}  // namespace weft::collectives
