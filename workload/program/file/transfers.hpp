#pragma once

#include "core/field.hpp"
#include "workload/program/file/groups.hpp"
#include "workload/program/program.hpp"

namespace weft::workload::program_file {

/// A relative peer is written "self+1".
inline constexpr std::string_view own_position = "self";

/// Each reads one entry of `ops`, and checks it for every rank that `seats` describes.
op::Communicate read_collective(const Field& entry, collectives::Operation operation,
                                const Seats& seats);
op::Message read_send(const Field& entry, const Seats& seats);
op::Message read_receive(const Field& entry, const Seats& seats);

/// A pressure or a sensitivity.
float read_factor(const Field& field, float fallback);

}  // namespace weft::workload::program_file
