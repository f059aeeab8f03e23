#pragma once

// The `findings` of a sweep or a comparison, in the words that the terminal and the page share.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "reports/data.hpp"

namespace weft::reports {

struct Phrase {
  /// A `gap` has no text, and comes before a new thought.
  enum class Style : std::uint8_t { plain, strong, bad, name, gap };

  std::string text;
  Style style = Style::plain;
  /// For a name: the place of its case or result.
  std::size_t place = 0;
};

struct Paragraph {
  /// The work that it is about, if there are several kinds.
  std::string subject;
  std::vector<Phrase> phrases;
};

using TimeWriter = std::function<std::string(double seconds)>;

/// Nothing if the document has no findings, as a shard's has not.
std::vector<Paragraph> findings_in_words(Data document, const TimeWriter& write_time);
/// For a terminal, with an empty line after each paragraph.
std::string describe_findings(Data document);

}  // namespace weft::reports
