#pragma once

#include "core/field.hpp"
#include "workload/program/file/groups.hpp"
#include "workload/program/program.hpp"

namespace weft::workload::program_file {

/// A relative peer is written "self+1".
inline constexpr std::string_view own_position = "self";

/// Each reads one entry of `ops` whose keys are known to be valid, and checks it for every rank
/// that `seats` describes.
op::Communicate read_collective(const Field& entry, collectives::Operation operation,
                                const Seats& seats);
op::Message read_send(const Field& entry, const Seats& seats);
op::Message read_receive(const Field& entry, const Seats& seats);

}  // namespace weft::workload::program_file
