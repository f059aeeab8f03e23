#pragma once

#include "core/value.hpp"
#include "workload/program/workload.hpp"

namespace weft::workload {

/// The `workload` section, of `kind: program`, under which every rank does what it does here.
///
/// Loops stay loops. Left out are the training facts, the ranks' coordinates and what has no
/// effect: loops of no passes, and waits for events that are never recorded. A name that two
/// groups, streams or events share gets a number.
Value export_program(const Workload& workload);

}  // namespace weft::workload
