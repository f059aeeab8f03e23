#pragma once

#include <string>

#include "workload/steps/writer.hpp"
#include "workload/training/program/shelf.hpp"

namespace weft::workload {

/// The whole step of one pipeline stage.
Program write_stage(LayerShelf& shelf, GroupFamilies& families, int stage, std::string name);

}  // namespace weft::workload
