#pragma once

#include <cstdint>
#include <string>

#include "collectives/plan/operation.hpp"
#include "core/progress.hpp"
#include "core/value.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {

/// A schedule to make for all the GPUs of a cluster.
struct SynthesisRequest {
  enum class Format : std::uint8_t { none, list, msccl };

  collectives::Operation operation = collectives::Operation::all_gather;
  Bytes size;
  Format format = Format::none;
  /// Adds the details that only a page needs.
  bool for_page = false;
  ProgressListener on_progress = [](const Progress& /*progress*/) {};
};

struct SynthesisResult {
  /// That of `weft synthesize`.
  Value document;
  /// The schedule in the format that was asked for. The document gives its time.
  std::string file;
};

/// Makes, proves and times it. Throws InputError.
SynthesisResult synthesize_collective(simulation::Scenario setting,
                                      const SynthesisRequest& request);

}  // namespace weft::analysis
