#pragma once

#include "collectives/files/transfer_list.hpp"
#include "collectives/synthesis/synthesis.hpp"

namespace weft::collectives::synthesis {

/// The same schedule, apart from its team. It names only the paths that the fabric's routing would
/// not take, so that where there are none it suits any group of the same shape.
TransferList to_list(const Synthesis& made, const Team& team, Operation operation);

}  // namespace weft::collectives::synthesis
