#include "test/support/testing.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/errors.hpp"
#include "core/yaml.hpp"

namespace weft::test {

namespace fs = std::filesystem;

Value yaml(std::string_view text) {
  return parse_yaml(text, {.name = "test.yaml"});
}

std::optional<std::string> shared_file(const std::string& relative_path) {
  const char* folder = std::getenv("WEFT_MEASUREMENTS");
  const fs::path path = fs::path(folder != nullptr ? folder : "../shared") / relative_path;
  if (fs::exists(path)) return fs::canonical(path).string();
  if (std::getenv("WEFT_NEEDS_SHARED") != nullptr) FAIL(path.string() << " is absent");
  WARN("skipped: " << path.string() << " is absent");
  return std::nullopt;
}

TemporaryFolder::TemporaryFolder() : path_((fs::temp_directory_path() / "weft-XXXXXX").string()) {
  ensure(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

}  // namespace weft::test
