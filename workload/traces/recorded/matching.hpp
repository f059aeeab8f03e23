#pragma once

#include <vector>

#include "workload/traces/recorded/recording.hpp"
#include "workload/traces/recorded/seating.hpp"

namespace weft::workload::recorded {

/// A transfer and the trace that holds it.
struct Side {
  int trace = 0;
  const Transfer* transfer = nullptr;
};

/// What belongs together, among the ranks that have a trace of their own.
struct Matches {
  struct Message {
    Side send;
    Side receive;
  };
  std::vector<std::vector<Side>> collectives;
  std::vector<Message> messages;
};

/// Pairs transfers by their order within a group, and gives each one's task its action. Throws
/// InputError, naming both records, where ranks disagree.
Matches match_transfers(Recording& recording, const Seating& seating, Timing timing);

}  // namespace weft::workload::recorded
