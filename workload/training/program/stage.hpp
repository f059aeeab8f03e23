#pragma once

#include <string>

#include "workload/training/layers/shelf.hpp"
#include "workload/training/program/writer.hpp"

namespace weft {

/// The whole step of one pipeline stage.
Program write_stage(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name);

}  // namespace weft
