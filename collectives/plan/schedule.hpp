#pragma once

#include <functional>
#include <vector>

#include "collectives/plan/call.hpp"

namespace weft::collectives {

/// One chunk crossing one hop.
struct Message {
  Hop hop;
  int chunk = 0;
  /// The receiver adds it to its own, instead of replacing that.
  bool reduce = false;
  /// The sender keeps no copy: it held the chunk only in passing.
  bool moves = false;
  /// Where the channels act as one: the channel whose connection it takes.
  int channel = 0;
};

/// A plan's message form, for one channel, generated a step at a time.
///
/// A message carries what its sender holds after all earlier steps. It therefore depends on the
/// earlier messages that brought that chunk to the sender, and on nothing else.
///
/// With n ranks, the chunks are:
///  - all_reduce, broadcast, reduce: any number of equal parts;
///  - all_gather, reduce_scatter: a multiple of n, chunk c belonging to rank c mod n;
///  - alltoall: a multiple of n x n, chunk (k x n + s) x n + d going from rank s to rank d;
///  - sendrecv: n, chunk r being rank r's buffer.
struct Schedule {
  int chunks = 0;
  int steps = 0;
  std::function<void(int step, std::vector<Message>& out)> generate;
  /// All the channels send these same messages, each over the connection that it names.
  bool channels_as_one = false;
  /// By chunk, where they are not equal: its share of the channel's data.
  std::vector<double> shares;
};

/// How the steps of an all-to-all wait for each other. Step s is round s + 1, and consecutive
/// rounds form a batch. A rank begins one once it has sent and received the batch `at_once` before
/// it.
struct Batches {
  int rounds = 1;
  int at_once = 1;
  /// That each pair has, and so its buffers.
  int channels = 1;
};

/// The size of one chunk on one channel.
double chunk_bytes(const Call& call, const Schedule& schedule, int chunk);

}  // namespace weft::collectives
