#pragma once

#include <string>
#include <vector>

#include "reports/data.hpp"

namespace weft::reports {

/// In a few words: "compute", "ep, on node8/nic0 -> leaf0", "nic 21 at 2% speed". Empty for a
/// result that was stored without one.
std::string describe_bottleneck(Data result);

/// What bounds a step and why, or the fault that slows a service, as sentences. The first of them
/// is `subject + rest`.
struct BottleneckStory {
  std::string subject;
  std::string rest;
  std::vector<std::string> more;
};
BottleneckStory tell_bottleneck(Data result);

/// What a row of `what_if` doubles, as in "the NICs".
std::string describe_resource(Data row);
/// Which resource is worth doubling most. Empty unless that was asked.
std::string conclude_what_if(Data result);
std::string describe_what_if(Data result);

}  // namespace weft::reports
