#include "workload/traces/kineto/json_stream.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/units.hpp"

namespace weft::workload::kineto {
namespace {

/// Of one event, or of one entry beside the events.
constexpr Bytes largest_value = 64_MiB;

bool is_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/// Finds the end of one value, whose text may come in several pieces.
class ValueScanner {
 public:
  /// How much of `text` belongs to the value.
  std::size_t scan(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (in_string_) {
        in_string_ = escaped_ || c != '"';
        escaped_ = !escaped_ && c == '\\';
      } else if (c == '"') {
        in_string_ = true;
      } else if (c == '{' || c == '[') {
        ++depth_;
      } else if (depth_ == 0 && (c == ',' || c == ':' || c == '}' || c == ']')) {
        return at;
      } else if (c == '}' || c == ']') {
        --depth_;
      }
    }
    return text.size();
  }

 private:
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace

JsonStream::JsonStream(const std::string& path) : input_(path) {
  input_.read_as_text();
}

bool JsonStream::at_end() {
  while (!input_.peek().empty() && is_space(input_.peek().front())) {
    if (input_.peek().front() == '\n') ++line_;
    input_.skip(1);
  }
  value_line_ = line_;
  return input_.peek().empty();
}

bool JsonStream::take(char character) {
  if (at_end()) fail_truncated();
  if (input_.peek().front() != character) return false;
  input_.skip(1);
  return true;
}

void JsonStream::expect(char character) {
  if (!take(character))
    fail(fmt::format("this is not valid JSON: '{}' should come here", character));
}

const std::string& JsonStream::value() {
  if (at_end()) fail_truncated();
  value_.clear();
  for (ValueScanner scanner;;) {
    const std::string_view piece = input_.peek();
    if (piece.empty()) fail_truncated();
    const std::size_t length = scanner.scan(piece);
    value_.append(piece, 0, length);
    if (std::ssize(value_) > largest_value.count()) {
      fail(fmt::format("this value is larger than the limit, {}", to_string(largest_value)));
    }
    input_.skip(length);
    if (length < piece.size()) break;
  }
  line_ += std::ranges::count(value_, '\n');
  return value_;
}

void JsonStream::fail(std::string_view why) const {
  throw InputError(fmt::format("{}:{}: {}", input_.path(), value_line_, why));
}

void JsonStream::fail_truncated() const {
  fail("the file is truncated: its JSON does not end");
}

}  // namespace weft::workload::kineto
