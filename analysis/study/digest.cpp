#include "analysis/study/digest.hpp"

#include <fstream>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL  // which spares the program a shared library
#include <xxhash.h>

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

std::string read_and_digest(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return "unreadable";
  Digest digest;
  std::string block(1U << 16U, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    digest.add(std::string_view(block).substr(0, file.gcount()));
  }
  return digest.hex();
}

/// Many cases share a trace, which is read once for as long as it looks the same.
std::string digest_of_file(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return "unreadable";
  thread_local std::map<std::tuple<dev_t, ino_t, off_t, time_t, long>, std::string> seen;
  std::string& digest =
      seen[{file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec}];
  if (digest.empty()) digest = read_and_digest(path);
  return digest;
}

void list_files(const fs::path& folder, const std::string& prefix, std::vector<fs::path>& list) {
  std::error_code ignored;  // what cannot be listed cannot be read by a case either
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(prefix) && entry.is_regular_file(ignored)) {
      files.insert(entry.path());
    }
  }
  list.insert(list.end(), files.begin(), files.end());
}

}  // namespace

Digest& Digest::add(std::string_view bytes) {
  state_ = XXH64(bytes.data(), bytes.size(), state_);
  return *this;
}

Digest& Digest::add_content(const Value& document) {
  if (document.is_scalar()) return add("=").add(document.text());
  if (!document.is_list() && !document.is_map()) return add("~");
  add(document.is_list() ? "[" : "{");
  for (const Value& child : document.children()) add(",").add(child.key()).add_content(child);
  return add("}");
}

std::string Digest::hex() const {
  return fmt::format("{:016x}", state_);
}

std::string digest_of_path(const std::string& path) {
  std::error_code ignored;  // the case says what is wrong with the path
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_regular_file(status)) return digest_of_file(path);
  if (fs::is_other(status)) return "";
  Digest digest;
  for (const fs::path& file : files_under(path)) {
    digest.add(file.filename().native()).add(digest_of_file(file));
  }
  return digest.hex();
}

std::vector<fs::path> files_under(const fs::path& path) {
  std::vector<fs::path> files;
  list_files(path, "", files);
  list_files(path.parent_path(), path.filename().native() + ".", files);
  return files;
}

}  // namespace weft::analysis
