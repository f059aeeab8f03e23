#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// Whether an algorithm's name is a path: no built-in name has a dot or a slash.
constexpr bool names_algorithm_file(std::string_view name) {
  return name.find_first_of("./") != std::string_view::npos;
}

struct TransferList;

struct AlgorithmFile {
  std::shared_ptr<const Algorithm> algorithm;
  /// The sizes that it says it is for, both included.
  Bytes min_size;
  std::optional<Bytes> max_size;
};

/// Throws InputError, which begins with `path`, unless the checker proves the list right.
std::shared_ptr<const Algorithm> proved_algorithm(TransferList list, const std::string& path);

/// Reads MSCCL XML if the name ends in `.xml`, and otherwise a list of transfers. Throws InputError
/// unless the checker proves it right.
AlgorithmFile read_algorithm_file(const std::string& path);

}  // namespace weft::collectives
