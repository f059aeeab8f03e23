#pragma once

#include <string>

#include "core/value.hpp"
#include "reports/data.hpp"

namespace weft::reports {

/// The result of `weft collective`, for people.
std::string describe_collective(const Value& document);

/// A time in seconds as nccl-tests prints it, such as "12.34". "-" if it is absent.
std::string in_microseconds(Data seconds);

/// An indented line, or nothing if there is no cut.
std::string describe_cut(Data cut);

/// Whether its bus bandwidth can exceed the links' rate.
bool reduces_in_switches(std::string_view algorithm);

}  // namespace weft::reports
