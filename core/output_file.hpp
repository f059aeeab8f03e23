#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weft {

/// A file that appears whole or not at all. It is written under a temporary name and renamed by
/// commit(); without that, nothing is left and an older file is unharmed. A name ending in `.gz`
/// is compressed. Failures throw RunError.
class OutputFile {
 public:
  /// Opens at once, so that an unwritable path is found before a long run.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace weft
