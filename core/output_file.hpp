#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft::inline core {

/// A file that appears whole or not at all. It is written under a temporary name and renamed by
/// commit(); without that, nothing is left and an older file is unharmed. A name ending in `.gz`
/// is compressed, and missing folders are made. A device or a pipe is written directly. Failures
/// throw RunError.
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

/// Files that appear together or not at all. While a batch lives, it holds back every OutputFile
/// that its thread commits, until it is committed itself. Batches nest.
class OutputBatch {
 public:
  OutputBatch();
  OutputBatch(const OutputBatch&) = delete;
  OutputBatch& operator=(const OutputBatch&) = delete;
  ~OutputBatch();

  /// Throws InputError, and writes nothing, if two of the files are one.
  void commit();

 private:
  friend class OutputFile;
  class Draft;
  OutputBatch* outer_;
  std::vector<std::unique_ptr<Draft>> drafts_;
};

/// Whether writing to one would replace the other. A device or a pipe is never replaced.
bool same_file(const std::string& a, const std::string& b);

/// Removes the temporary file of every OutputFile not yet committed. It is safe to call from the
/// handler of a signal that will end the process.
void discard_uncommitted_outputs() noexcept;

}  // namespace weft::inline core
