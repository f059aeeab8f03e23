#include "analysis/calibration/refit/planned_figures.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/refit/steps.hpp"
#include "core/text_file.hpp"
#include "models/presets/presets.hpp"

namespace weft::analysis {
namespace {

/// Where the presets that have a figure are.
struct Home {
  PresetShelf shelf;
  std::string_view folder;
  std::string_view section;
};

Home home_of(const std::string& key) {
  if (is_gpu_parameter(key)) return {models::gpu_presets(), "gpus", "compute"};
  if (is_engine_parameter(key)) return {models::engine_presets(), "engines", "engine"};
  return {models::stack_presets(), "stacks", "stack"};
}

/// The preset whose own file gives `preset` its figure.
std::string holder_of(const std::string& key, const std::string& preset) {
  const Home home = home_of(key);
  const Value file = home.shelf.find(preset)->parse();
  const Value* section = file.find(home.section);
  const Value* like = file.find("like");
  if (like == nullptr || (section != nullptr && section->find(key) != nullptr)) return preset;
  return holder_of(key, like->text());
}

}  // namespace

ProfileSettings read_planned_figures(const Field& groups) {
  ProfileSettings settings;
  for (const Field& group : groups.items()) {
    group.allow_keys({"in", "start"});
    const std::vector<std::string> holders = texts_in_plan(group["in"]);
    for (const Field& start : group["start"].entries()) {
      ProfileSetting& setting = settings.emplace_back(read_setting(start));
      for (const std::string& name : home_of(setting.key).shelf.names()) {
        if (std::ranges::count(holders, holder_of(setting.key, name)) > 0)
          setting.owners.push_back(name);
      }
      for (const std::string& holder : holders) {
        if (std::ranges::count(setting.owners, holder) == 0)
          start.fail(fmt::format("the preset {} needs a line for this", holder));
      }
    }
  }
  return settings;
}

void write_to_presets(const ProfileSetting& setting, const std::string& top) {
  for (const std::string& owner : setting.owners) {
    if (holder_of(setting.key, owner) != owner) continue;
    const std::string path =
        fmt::format("{}/models/presets/{}/{}.yaml", top, home_of(setting.key).folder, owner);
    std::string text = read_text_file(path);
    const std::string label = fmt::format("\n  {}: ", setting.key);
    if (text.find(label) == std::string::npos) {
      throw InputError(fmt::format("{} needs a line for {}", path, setting.key));
    }
    // What follows a colon in its comment stays.
    const std::size_t start = text.find(label) + label.size();
    text.replace(start, text.find_first_of(":\n", start) - start,
                 fmt::format("{}  # {}", setting.rounded().text(),
                             setting.determined ? "fitted" : "assumed"));
    write_preset(path, text);
  }
}

}  // namespace weft::analysis
