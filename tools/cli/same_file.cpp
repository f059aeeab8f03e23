#include "tools/cli/same_file.hpp"

#include <filesystem>

#include <fmt/core.h>

namespace weft {
namespace {

/// Follows links as far as the path exists. One that cannot be examined fails when it is opened.
std::filesystem::path resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  const std::filesystem::path followed = std::filesystem::weakly_canonical(whole, error);
  return error ? whole.lexically_normal() : followed;
}

}  // namespace

bool same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  if (std::filesystem::is_other(a, missing)) return false;
  return resolved(a) == resolved(b) || std::filesystem::equivalent(a, b, missing);
}

void refuse_overwriting(const Arguments& arguments, std::vector<const char*> kept,
                        const std::vector<const char*>& written) {
  for (const char* output : written) {
    if (!arguments.has(output)) continue;
    for (const char* other : kept) {
      for (const std::string& path : arguments.all(other)) {
        if (!same_file(path, arguments.text(output))) continue;
        throw InputError(fmt::format("{} and {} name the same file, {}", other, output, path));
      }
    }
    kept.push_back(output);
  }
}

}  // namespace weft
