#include "collectives/rccl/choices.hpp"

#include "collectives/algorithms/point_to_point.hpp"
#include "collectives/algorithms/registry.hpp"
#include "collectives/rccl/estimate.hpp"

// The sizes are from RCCL's src/rccl_wrap.cc, src/graph/tuning.cc and tools/msccl-algorithms.

namespace weft::collectives {
namespace {

/// RCCL's shortcuts are written for whole nodes.
constexpr int platform_gpus = 8;

/// Its programs cut the buffer into 256 chunks, here of four-byte elements.
bool takes_all_pairs(const Team& team, const Collective& collective) {
  return collective.operation == Operation::all_reduce && team.size() == platform_gpus &&
         collective.size <= 16_MiB && collective.size.count() % (1_KiB).count() == 0;
}

bool gathers_directly(const Team& team, const Collective& collective, Generation generation) {
  if (collective.operation != Operation::all_gather || team.size() % platform_gpus != 0)
    return false;
  if (generation == Generation::cdna3) return collective.size <= 4_MiB;
  const int nodes = team.domain_count();
  if (nodes == 1) return collective.size <= 8_MiB;
  return collective.size <= (nodes < 64 ? 2_MiB * nodes : 72_MiB);
}

/// The largest sizes under LL and LL128 across nodes. For an all-gather or reduce-scatter they are
/// one rank's shard.
std::pair<Bytes, Bytes> protocol_limits(Operation operation, Generation generation, int nodes) {
  const bool cdna3 = generation == Generation::cdna3;
  const auto either = [cdna3](Bytes older, Bytes newer) { return cdna3 ? older : newer; };
  switch (operation) {
    case Operation::all_reduce:
      return {either(512_KiB, 256_KiB),
              either(4'415'057_B, 70'640'910_B).scaled(nodes > 2 ? 3.8 : 1)};
    case Operation::all_gather:
      return {either(96_KiB, 64_KiB), either(4928_KiB, 8_MiB)};
    case Operation::reduce_scatter:
      return {either(128_KiB, 64_KiB), either(3136_KiB, 8_MiB)};
    case Operation::broadcast:
      return {either(8_KiB, 2_KiB), either(32_MiB, 16_MiB)};
    default:
      return {either(4_KiB, 16'383_B), 16_MiB};
  }
}

/// Across nodes a table overrules the estimates.
Protocol protocol_by_size(const Team& team, const Collective& collective, Generation generation) {
  const Operation operation = collective.operation;
  const bool sharded = operation == Operation::all_gather || operation == Operation::reduce_scatter;
  const Bytes size = collective.size / (sharded ? team.size() : 1);
  const auto [ll, ll128] = protocol_limits(operation, generation, team.domain_count());
  if (size <= ll) return Protocol::ll;
  const bool has_ll128 =
      rccl_estimate(team, collective, algorithms::ring(), Protocol::ll128, generation).has_value();
  return has_ll128 && size <= ll128 ? Protocol::ll128 : Protocol::simple;
}

/// The ring or the tree, and its protocol, of which RCCL expects most. Ties go to the first.
Choice least_estimate(const Team& team, const Collective& collective,
                      std::initializer_list<const Algorithm*> candidates,
                      std::optional<Protocol> protocol, Generation generation) {
  Choice best{&algorithms::ring()};
  std::optional<Time> least;
  for (const Algorithm* algorithm : candidates) {
    for (const Protocol each : all_protocols) {
      if (protocol && each != *protocol) continue;
      const auto time = rccl_estimate(team, collective, *algorithm, each, generation);
      if (!time || (least && time >= least)) continue;
      least = time;
      best = {algorithm, each};
    }
  }
  return best;
}

}  // namespace

const Algorithm& rccl_algorithm(const Team& team, const Collective& collective,
                                std::optional<Protocol> protocol, const Profile& profile) {
  using namespace algorithms;
  if (is_point_to_point(collective.operation)) return direct();
  if (team.size() == 1) return ring();
  const auto can_run = [&](const Algorithm& algorithm) {
    return !why_not(algorithm, team, collective.operation, protocol);
  };
  if (takes_all_pairs(team, collective) && can_run(all_pairs())) return all_pairs();
  if (gathers_directly(team, collective, profile.generation) && can_run(direct())) return direct();
  return *least_estimate(team, collective, {&tree(), &ring()}, protocol, profile.generation)
              .algorithm;
}

Protocol rccl_protocol(const Team& team, const Collective& collective, const Algorithm& algorithm,
                       const Profile& profile) {
  using namespace algorithms;
  if (&algorithm == &direct())
    return peer_channels(team, collective, message_size(team, collective), profile).protocol;
  if (&algorithm == &all_pairs())
    return collective.size < 512_KiB ? Protocol::ll : Protocol::simple;
  Protocol wanted = Protocol::simple;
  if (team.domain_count() > 1) {
    wanted = protocol_by_size(team, collective, profile.generation);
  } else if (team.size() > 1) {
    const Algorithm* model = &algorithm == &tree() ? &tree() : &ring();
    wanted = least_estimate(team, collective, {model}, std::nullopt, profile.generation).protocol;
  }
  for (const Protocol protocol : {wanted, Protocol::simple, Protocol::ll128}) {
    if (algorithm.supports(protocol)) return protocol;
  }
  return Protocol::ll;
}

}  // namespace weft::collectives
