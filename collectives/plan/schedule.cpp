#include "collectives/plan/schedule.hpp"

namespace weft {

double chunk_bytes(const Call& call, const Schedule& schedule, int chunk) {
  const Collective& collective = call.collective;
  const int n = call.ranks();
  if (collective.pair_sizes) {
    return (*collective.pair_sizes)[chunk / n][chunk % n].real() / call.channels;
  }
  const double share = collective.size.real() / call.channels;
  if (collective.operation == Operation::sendrecv) return share;
  return share / (collective.operation == Operation::alltoall ? n : schedule.chunks);
}

}  // namespace weft
