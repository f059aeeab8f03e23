#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace weft::workload::recorded {

/// Reads a file a piece at a time, unpacking it if it is gzipped. Failures throw InputError.
class InputStream {
 public:
  explicit InputStream(std::string path);

  /// Some of the bytes that come next, valid until the next call. Empty at the end of the file.
  std::string_view peek() {
    if (unread_.empty()) refill();
    return unread_;
  }
  /// Passes over bytes that peek() has shown.
  void skip(std::size_t count) { unread_.remove_prefix(count); }

  /// Called first, it makes peek() show 8-bit text with no byte-order mark. UTF-8 is still read a
  /// piece at a time, and UTF-16 all at once.
  void read_as_text();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void refill();
  void check_expansion();

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace weft::workload::recorded
