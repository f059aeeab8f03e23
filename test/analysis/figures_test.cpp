// What the presets say of where their figures come from.
#include <regex>

#include "analysis/calibration/compute/settings.hpp"
#include "collectives/settings.hpp"
#include "core/text.hpp"
#include "models/kernels/engine_profile.hpp"
#include "models/presets/presets.hpp"
#include "test/support/testing.hpp"

namespace weft::analysis {
namespace {

struct Figure {
  std::string place;
  std::string key;
  std::string value;
  std::string source;
};

std::vector<Figure> figures_of(std::initializer_list<PresetShelf> shelves) {
  const std::regex numeric(R"( +([\w.-]+): ([\d.]+[A-Za-z/]*)(?:  # (\w+)(?::.*)?| .*)?)");
  std::vector<Figure> figures;
  for (const PresetShelf& shelf : shelves) {
    for (const Preset& preset : shelf.all()) {
      if (preset.name == "ideal") continue;
      for (const std::string_view view : split(preset.text, '\n')) {
        const std::string line(view);
        if (std::smatch parts; std::regex_match(line, parts, numeric))
          figures.push_back({std::string(preset.name) + ":" + line, parts[1], parts[2], parts[3]});
      }
    }
  }
  return figures;
}

TEST_CASE("every figure of a preset is measured, fitted or assumed") {
  const std::vector<Figure> figures =
      figures_of({models::gpu_presets(), models::stack_presets(), collectives::library_presets(),
                  collectives::shared_library_presets()});
  CHECK(figures.size() > 400);
  for (const Figure& figure : figures) {
    INFO(figure.place);
    CHECK((figure.source == "measured" || figure.source == "fitted" || figure.source == "assumed"));
  }
  CHECK(std::ranges::count(figures, "fitted", &Figure::source) < 270);
  const std::vector<Figure> of_engines = figures_of({models::engine_presets()});
  CHECK(std::ranges::count(of_engines, "", &Figure::source) == 0);
  CHECK(std::ranges::count(of_engines, "fitted", &Figure::source) < 15);
}

TEST_CASE("no fitted figure sits at a limit of its range") {
  const auto check = [](const Figure& figure, auto parameters) {
    const auto found = std::ranges::find_if(
        parameters, [&](const auto& parameter) { return parameter.key == figure.key; });
    if (found == parameters.end()) return;
    Value document = test::yaml(figure.key + ": " + figure.value);
    const double value = read_setting(Field(document)[figure.key]).value;
    INFO(figure.place);
    CHECK(value > 1.15 * found->least);  // a fit stops a tenth short
    CHECK(value < 0.98 * found->most);
  };
  for (const Figure& figure :
       figures_of({models::gpu_presets(), models::stack_presets(), models::engine_presets()})) {
    if (figure.source != "fitted") continue;
    check(figure, models::gpu_parameters());
    check(figure, models::stack_parameters());
    check(figure, models::engine_parameters());
  }
  // A share of a link's rate is fitted between 1% and 99%.
  for (const Figure& figure :
       figures_of({collectives::library_presets(), collectives::shared_library_presets()})) {
    const std::optional<double> share = to_number(figure.value);
    if (figure.source != "fitted" || !share) continue;
    INFO(figure.place);
    CHECK(*share == Approx(0.5).margin(0.488));
  }
}

TEST_CASE("a preset is printed with what it inherits, each line with its comment") {
  const std::array presets{
      Preset{"base", "# Base\ntop:\n  a: 1  # one\n  # Of b.\n  b: [1,\n      2]\nmore:\n  c: 3\n"},
      Preset{"heir", "# Heir\nversion: 1\nlike: base\ntop:\n  a: 5  # five\n"}};
  CHECK(text_with_ancestors(PresetShelf(presets), presets[1]) ==
        "# Heir\nversion: 1\ntop:\n  a: 5  # five\n  # Of b.\n  b: [1,\n      2]\nmore:\n  c: 3\n");
}

}  // namespace
}  // namespace weft::analysis
