#include "collectives/algorithms/registry.hpp"

#include <array>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::collectives {

std::span<const Algorithm* const> all_algorithms() {
  using namespace algorithms;
  static const std::array all{&ring(),         &tree(),
                              &nvls(),         &nvls_tree(),
                              &collnet(),      &pat(),
                              &one_shot(),     &two_shot(),
                              &direct(),       &halving_doubling(),
                              &hierarchical(), &bidirectional_ring(),
                              &bucket(),       &swing(),
                              &all_pairs(),    &synthesized()};
  return all;
}

const Algorithm* find_algorithm(std::string_view name, std::span<const Algorithm* const> added) {
  std::vector<std::string> names{"auto"};
  for (const auto among : {all_algorithms(), added}) {
    for (const Algorithm* algorithm : among) {
      if (algorithm->name() == name) return algorithm;
      names.emplace_back(algorithm->name());
    }
  }
  throw InputError(unknown_name("algorithm", name, names));
}

}  // namespace weft::collectives
