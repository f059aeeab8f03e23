#pragma once

#include <array>

#include "core/units.hpp"
#include "workload/program/program.hpp"

namespace weft::backends {

/// A value for each Part.
template <class T>
class ByPart {
 public:
  T& operator[](workload::Part part) { return values_.at(static_cast<std::size_t>(part)); }
  const T& operator[](workload::Part part) const {
    return values_.at(static_cast<std::size_t>(part));
  }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }

 private:
  std::array<T, workload::part_names.size()> values_{};
};

using PartTimes = ByPart<Time>;

}  // namespace weft::backends
