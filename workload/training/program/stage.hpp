#pragma once

#include <string>

#include "models/blocks/shelf.hpp"
#include "workload/training/program/writer.hpp"

namespace weft::workload {

/// The whole step of one pipeline stage.
Program write_stage(models::LayerShelf& shelf, GroupFamilies& families, int stage,
                    std::string name);

}  // namespace weft::workload
