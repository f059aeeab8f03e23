#pragma once

#include "collectives/plan/algorithm.hpp"

// How NCCL spreads sends and receives over channels. They bypass its tuner.

namespace weft::collectives::algorithms {

/// What it does with one message of a call.
struct PeerChannels {
  /// For this message.
  int pair = 1;
  /// For all of a rank's messages together.
  int total = 1;
  Protocol protocol = Protocol::simple;
  /// What a channel sends at a time, under Simple.
  Bytes chunk;
};

/// The size of each message, or their mean if they differ.
Bytes message_size(const Team& team, const Collective& collective);

/// A single message counts as a group of two, since that is the communicator PyTorch gives it. So
/// does each message of a `sendrecv`, unless the team batches them.
PeerChannels peer_channels(const Team& team, const Collective& collective, Bytes message,
                           const Profile& profile);

/// The rounds of an all-to-all, in each of which every rank sends to one other. The ranks form
/// groups of up to eight within NVLink domains, and each takes the groups one after another.
class PeerOrder {
 public:
  explicit PeerOrder(const Team& team);

  /// In round 0 a rank keeps its own piece.
  [[nodiscard]] int receiver(int rank, int round) const;

 private:
  int group_size_;
  std::vector<int> ranks_;   // domain by domain
  std::vector<int> places_;  // by rank, among those
  std::vector<int> group_offsets_;
};

/// How the channels share those rounds.
Batches batches_of(const Team& team, const PeerChannels& channels);

}  // namespace weft::collectives::algorithms
