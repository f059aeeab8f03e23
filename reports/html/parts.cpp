#include "reports/html/parts.hpp"

#include "core/text.hpp"

namespace weft::reports::html {

std::vector<Segment> breakdown_segments(Data result, std::string_view field) {
  std::vector<Segment> segments;
  segments.reserve(all_parts.size());
  for (const Part& part : all_parts) {
    segments.push_back({part.label(), part.colour(), result[field][part.name].number_or_zero()});
  }
  return segments;
}

std::vector<Segment> campaign_segments(Data result) {
  std::vector<Segment> segments;
  for (int colour = 0; const Data& part : result["campaign"]["breakdown_s"].items()) {
    if (part.number_or_zero() > 0)
      segments.push_back({spaced(part.key()), "c" + std::to_string(colour), part.number_or_zero()});
    ++colour;
  }
  return segments;
}

}  // namespace weft::reports::html
