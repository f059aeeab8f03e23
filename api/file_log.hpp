#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/file_listener.hpp"

namespace weft::api {

/// The files that a command has read and written. It refuses, by throwing InputError, whatever
/// would write over one that was read, by any name or link, or put two outputs in one file.
class FileLog {
 public:
  /// Announces an output, so that a clash is found before the work. `what` names it in messages.
  void expect_output(const std::string& what, const std::string& path);
  void record(FileUse use, const std::string& path);

  [[nodiscard]] const std::set<std::string>& read() const { return read_; }
  [[nodiscard]] const std::set<std::string>& written() const { return written_; }

 private:
  struct Output {
    std::string what;
    std::string path;
  };
  /// A device and an inode.
  using Identity = std::pair<std::uint64_t, std::uint64_t>;

  void refuse_if_read(const std::string& what, const std::string& path) const;

  std::vector<Output> expected_;
  std::multimap<Identity, std::string> inputs_;
  std::set<std::string> read_;
  std::set<std::string> written_;
};

}  // namespace weft::api
