#include "analysis/study/digest.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "core/hash.hpp"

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
const std::string& digest_of_file(const fs::path& path) {
  thread_local std::map<std::tuple<fs::path, fs::file_time_type, std::uintmax_t>, std::string> seen;
  std::error_code ignored;  // then the file is unreadable too
  std::string& digest =
      seen[{path, fs::last_write_time(path, ignored), fs::file_size(path, ignored)}];
  if (digest.empty()) digest = read_and_digest(path);
  return digest;
}

void add_files_in(const fs::path& folder, const std::string& prefix, Digest& digest) {
  std::error_code ignored;  // what cannot be listed cannot be read by a case either
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(prefix) && entry.is_regular_file(ignored)) {
      files.insert(entry.path());
    }
  }
  for (const fs::path& file : files) digest.add(file.filename().native()).add(digest_of_file(file));
}

}  // namespace

Digest& Digest::add(std::uint64_t number) {
  state_ = hash_of(state_ ^ number);
  return *this;
}

Digest& Digest::add(std::string_view bytes) {
  add(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    add(word);
  }
  return *this;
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
  add_files_in(path, "", digest);
  add_files_in(fs::path(path).parent_path(), fs::path(path).filename().native() + ".", digest);
  return digest.hex();
}

}  // namespace weft::analysis
