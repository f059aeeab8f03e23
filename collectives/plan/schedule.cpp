#include "collectives/plan/schedule.hpp"

namespace weft::collectives {

double chunk_bytes(const Call& call, const Schedule& schedule, int chunk) {
  const Collective& collective = call.collective;
  const int n = call.ranks();
  const int per_pair = schedule.chunks / n / n;  // of an all-to-all
  if (collective.pair_sizes) {
    return (*collective.pair_sizes)[chunk / n % n][chunk % n].real() / call.channels / per_pair;
  }
  const double share = collective.size.real() / call.channels;
  if (!schedule.shares.empty()) return share * schedule.shares[chunk];
  if (collective.operation == Operation::sendrecv) return share;
  return share / (collective.operation == Operation::alltoall ? n * per_pair : schedule.chunks);
}

}  // namespace weft::collectives
