#include "reports/html/parts.hpp"

#include "core/field.hpp"

namespace weft::reports::html {

std::string part_phrase(workload::Part part) {
  constexpr std::array<std::string_view, workload::part_names.size()> phrases{
      "compute",
      "the optimizer",
      "host overhead",
      "the pipeline bubble",
      "tensor-parallel communication",
      "context-parallel communication",
      "expert-parallel communication",
      "pipeline communication",
      "data-parallel communication",
      "communication and waiting"};
  return std::string(name_in(phrases, part));
}

std::string part_label(workload::Part part) {
  return spaced(name_in(workload::part_names, part));
}

std::string part_colour(workload::Part part) {
  return std::string(name_in(workload::part_names, part));
}

std::vector<workload::Part> all_parts() {
  std::vector<workload::Part> parts(workload::part_names.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = static_cast<workload::Part>(i);
  return parts;
}

std::vector<Segment> breakdown_segments(Data result) {
  std::vector<Segment> segments;
  for (const workload::Part part : all_parts()) {
    segments.push_back(
        {part_label(part), part_colour(part),
         result["breakdown_s"][name_in(workload::part_names, part)].number_or_zero()});
  }
  return segments;
}

}  // namespace weft::reports::html
