#include "api/file_log.hpp"

#include <optional>

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/errors.hpp"
#include "core/output_file.hpp"

namespace weft::api {
namespace {

/// Of a regular file that exists. Nothing else can be written over.
std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  return std::pair(file.st_dev, file.st_ino);
}

}  // namespace

void FileLog::expect_output(const std::string& what, const std::string& path) {
  for (const Output& other : expected_) {
    if (!same_file(other.path, path)) continue;
    throw InputError(fmt::format("{} and {} name the same file, {}", other.what, what, path));
  }
  refuse_if_read(what, path);
  expected_.push_back({what, path});
}

void FileLog::record(FileUse use, const std::string& path) {
  if (use == FileUse::written) {
    refuse_if_read("an output", path);
    written_.insert(path);
    return;
  }
  const auto identity = identity_of(path);
  if (!identity) return;
  if (read_.insert(path).second) inputs_.emplace(*identity, path);
  for (const Output& output : expected_) refuse_if_read(output.what, output.path);
}

void FileLog::refuse_if_read(const std::string& what, const std::string& path) const {
  const auto identity = identity_of(path);
  if (!identity) return;
  for (auto [input, end] = inputs_.equal_range(*identity); input != end; ++input) {
    // An input that has since been deleted may have left its inode to another file.
    if (identity_of(input->second) != identity) continue;
    throw InputError(
        fmt::format("{} would write over the input {}: it is the same file{}; write somewhere else",
                    what, input->second, path == input->second ? "" : " as " + path));
  }
}

}  // namespace weft::api
