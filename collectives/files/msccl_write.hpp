#pragma once

#include <optional>
#include <string>

#include "collectives/files/msccl.hpp"

namespace weft::collectives::msccl {

/// What MSCCL's runtime allows (its msccl.h), in words.
std::string describe_limits();

/// A program that sends a list's messages, each `instances` times over with a part of its chunk.
/// Every connection has a thread block at each end. Nothing if that is past the runtime's limits.
/// No rank may need to keep two versions of a chunk, as none does in a tree.
std::optional<Program> compile(const TransferList& list, int instances);

std::string to_xml(const Program& program);

}  // namespace weft::collectives::msccl
