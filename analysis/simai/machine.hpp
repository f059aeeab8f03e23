#pragma once

#include <optional>

#include "collectives/settings.hpp"
#include "core/value.hpp"

namespace weft::analysis::simai {

/// A cluster as SimAI's flags give it. Errors name the places that the values came from.
struct Machine {
  Value gpu_type;
  Value gpus;
  std::optional<Value> gpus_per_server;
  std::optional<Value> nics_per_server;
  std::optional<Value> nic_type;
  /// What collectives achieve, in SimAI's GB/s.
  std::optional<Value> nvlink_achieved;
  std::optional<Value> nic_achieved;
};

/// A scenario document with only that cluster, as yet without the achieved rates.
Value document_of(const Machine& machine);

/// Sets the nominal rates of the links, such that the document's library achieves the machine's.
void set_achieved_rates(const Machine& machine, Value& document,
                        collectives::AddedAlgorithms added);

}  // namespace weft::analysis::simai
