#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "workload/traces/recorded/input_stream.hpp"

namespace weft::workload::kineto {

/// Cuts a JSON file into values without parsing them, so that a trace of many gigabytes can be
/// read an event at a time. Failures throw InputError with the line.
class JsonStream {
 public:
  explicit JsonStream(const std::string& path);

  /// Passes over `character` if it comes next, apart from white space.
  bool take(char character);
  void expect(char character);
  /// The text of the next value, valid until the next call.
  const std::string& value();
  bool at_end();

  /// Where the latest value began.
  [[nodiscard]] std::uint64_t line() const { return value_line_; }
  [[noreturn]] void fail(std::string_view why) const;

 private:
  [[noreturn]] void fail_truncated() const;

  recorded::InputStream input_;
  std::string value_;
  std::uint64_t line_ = 1;
  std::uint64_t value_line_ = 1;
};

}  // namespace weft::workload::kineto
