#include "analysis/study/named_files.hpp"

#include <filesystem>
#include <set>

#include "core/errors.hpp"
#include "core/file_listener.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

class FileFinder {
 public:
  void search(const Value& value, const std::string& key) {
    for (const Value& child : value.children()) search(child, key + "." + child.key());
    if (value.kind() != Value::Kind::text) return;
    const auto& source = value.location().source;
    const fs::path path = fs::path(source ? source->folder : "") / value.text();
    std::error_code ignored;  // most values are no paths
    if (!fs::is_regular_file(path, ignored)) return;
    if (!seen_.insert(fs::canonical(path, ignored)).second) return;
    found.push_back(fs::absolute(path));
    const bool may_name_others = key.ends_with("cluster.file") || path.extension() == ".yaml";
    if (may_name_others && is_small_file(path)) search_file(path);
  }

  std::vector<std::string> found;

 private:
  void search_file(const std::string& path) {
    const FileListener hidden;
    try {
      search(read_yaml_file(path), "");
    } catch (const InputError&) {
      return;  // it has another format, or the cases will say what is wrong with it
    }
  }

  std::set<fs::path> seen_;
};

}  // namespace

std::vector<std::string> files_named_by(const Study& study) {
  FileFinder finder;
  finder.search(study.scenario, "");
  std::set<const Value*> searched;
  for (const Case& each : study.cases) {
    for (const auto& [key, value] : each.settings) {
      if (searched.insert(value).second) finder.search(*value, std::string(key));
    }
  }
  return std::move(finder.found);
}

bool is_small_file(const std::string& path) {
  std::error_code ignored;  // the size is then the largest there is
  return fs::file_size(path, ignored) <= std::uintmax_t{1} << 16U;
}

}  // namespace weft::analysis
