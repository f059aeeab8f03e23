#pragma once

#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft::workload {

/// A published training configuration.
struct Recipe {
  std::string name;      ///< MODEL-GPU-PRECISION-VARIANT.
  std::string alias_of;  ///< The recipe whose layout it uses; empty if it has its own.
  Value scenario;

  /// "256 GPUs, batch 1536, tp 4, pp 16, vp 8", and what it is an alias of.
  [[nodiscard]] std::string summary() const;
};

std::vector<Recipe> recipes();

/// Throws InputError, listing the nearest recipes that exist. It never takes another in its place.
Recipe find_recipe(const std::string& name);

}  // namespace weft::workload
