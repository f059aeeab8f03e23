#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collectives/settings.hpp"
#include "core/progress.hpp"
#include "core/value.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {

/// One collective over a range of sizes, on all the GPUs of a cluster.
struct CollectiveSweep {
  collectives::Operation operation = collectives::Operation::all_reduce;
  /// Rising.
  std::vector<Bytes> sizes;
  /// Times every algorithm that can run, and finds the sizes at which the fastest changes.
  bool compare = false;
  /// Holds the algorithms that are compared to one protocol.
  std::optional<collectives::Protocol> protocol;
  /// Lists every candidate at each size, with what bounds it.
  bool explain = false;
  /// Adds the details that only a page needs.
  bool for_page = false;
  /// These are compared and explained beside the built-in ones.
  collectives::AddedAlgorithms algorithms;
  ProgressListener on_progress = [](const Progress& /*progress*/) {};
  /// Told before the work if it will take long.
  std::function<void(const std::string&)> on_early_warning = [](const std::string& /*line*/) {};
};

/// Lets the first rule's algorithm run outside the sizes that its file is for, and adds a warning
/// if the sweep has such sizes.
void force_at_every_size(simulation::Scenario& setting, const CollectiveSweep& sweep);

/// Returns the result document of `weft collective`. Throws InputError.
Value sweep_collective(simulation::Scenario setting, const CollectiveSweep& sweep);

}  // namespace weft::analysis
