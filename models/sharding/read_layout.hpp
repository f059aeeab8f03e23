#pragma once

#include <string>
#include <vector>

#include "core/field.hpp"
#include "models/architecture/model.hpp"
#include "models/sharding/layout.hpp"
#include "topology/cluster.hpp"

namespace weft::models {

/// Reads the `parallel` key of a `workload` section, and checks it against the GPUs and the model.
Layout read_layout(const Field& section, const Model& model, const topology::Cluster& cluster);

/// The most neighbours in an expert group that are sure to share an NVLink domain.
int expert_ranks_per_domain(const Layout& layout, const topology::Cluster& cluster);

/// Requires that `factor` x the field's `value` divides `whole`, which `what` describes. The
/// refusal names the nearest values that do.
void require_divides(const Field& field, std::int64_t value, std::int64_t whole,
                     const std::string& what, std::int64_t factor = 1);

/// Reads one name or a list of them; "none" is the empty list.
template <class Enum, std::size_t N>
std::vector<Enum> read_set(const Field& field, const std::array<std::string_view, N>& names) {
  std::vector<Enum> chosen;
  if (field.is_scalar() && field.text() == "none") return chosen;
  for (const Field& item : field.one_or_more()) chosen.push_back(item.choice<Enum>(names));
  return chosen;
}

}  // namespace weft::models
