#pragma once

#include <map>
#include <string>
#include <vector>

#include "workload/traces/aicb/aicb_file.hpp"

// SimAI's analytical arithmetic, which adds times up where the rest of Weft replays them.

namespace weft::analysis::simai {

/// What SimAI calls a GB/s.
inline constexpr double gigabyte = 1 << 30;

/// The time of each distinct collective. A transfer between stages is a sendrecv on the pp axis.
using Prices = std::map<workload::AicbCollective, Time>;

/// Every collective that needs a price, as yet without one.
Prices unpriced_collectives(const workload::AicbFile& file, const models::Layout& layout);

/// The share of each kind of communication that is taken to be hidden.
struct Overlaps {
  double dp = 0;
  double tp = 0;
  double ep = 0;
  double pp = 1;
};

struct WorkEstimate {
  Time compute;
  Time communication;
  Time exposed;
  Rate algorithm_bandwidth;
  Rate bus_bandwidth;
};

struct RowEstimate {
  std::string name;
  WorkEstimate forward;
  WorkEstimate weight_gradient;
  WorkEstimate input_gradient;
};

struct Estimate {
  std::vector<RowEstimate> rows;
  Time compute;
  Time bubble;
  // Exposed communication.
  Time dp;
  Time expert_dp;
  Time tp;
  Time ep;
  Time pp;

  [[nodiscard]] Time exposed_collectives() const { return dp + expert_dp + tp + ep; }
  [[nodiscard]] Time total() const { return compute + exposed_collectives() + bubble + pp; }
};

Estimate estimate_step(const workload::AicbFile& file, const models::Layout& layout,
                       const Prices& prices, const Overlaps& overlaps);

}  // namespace weft::analysis::simai
