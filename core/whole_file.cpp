#include "core/whole_file.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/file_listener.hpp"
#include "core/output_file.hpp"

namespace weft::inline core {

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

void remove_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path, error))) return;
  FileListener::tell(FileUse::written, path);
  std::filesystem::remove(path, error);
  if (error) throw RunError(fmt::format("{}: cannot be removed: {}", path, error.message()));
}

}  // namespace weft::inline core
