// The errors of docs/hardware.md: each group of rows is predicted by a fit without it.

#include <filesystem>
#include <iostream>
#include <map>

#include <fmt/core.h>

#include "analysis/calibration/refit/refit.hpp"
#include "core/text_file.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

struct HeldOutLimit {
  const char* validation;
  double median;
};

/// To 1%, since another compiler may round a fit differently.
void check_same_figures(const Value& refitted, const Value& built_in) {
  for (const Value& entry : refitted.children()) {
    const Value* other = built_in.find(entry.key());
    REQUIRE(other != nullptr);
    if (entry.is_map()) {
      check_same_figures(entry, *other);
    } else if (entry.text() != other->text()) {
      CAPTURE(entry.key());
      CHECK(std::stod(entry.text()) == Approx(std::stod(other->text())).epsilon(0.01));
    }
  }
}

/// Runs a step of the plan in a tree of its own. It must write `files` as they are built in.
void check_refit(const std::string& step, const std::vector<std::string>& files,
                 const std::vector<HeldOutLimit>& limits) {
  const auto table = test::shared_file("data/collectives/other_hardware/sources.csv");
  if (!table) return;
  namespace fs = std::filesystem;
  const test::TemporaryFolder top;
  fs::create_directories(top.path("tools"));
  fs::create_directories(top.path("collectives/presets/shared"));
  fs::copy("tools/refit", top.path("tools/refit"), fs::copy_options::recursive);

  std::map<std::string, double> medians;
  const auto note = [&](const std::string& what, const ErrorStatistics& errors) {
    medians[what] = errors.median;
  };
  const fs::path data = fs::path(*table).parent_path().parent_path().parent_path();
  refit_step(step, {top.path(), data, true, note});

  for (const auto& [validation, most] : limits) {
    const double median = medians.at(fmt::format("{}, each left out", validation));
    std::cout << fmt::format("{:<58}{:5.1f}%  (at most {:.0f}%)\n",
                             fmt::format("{}, each left out: median", validation), 100 * median,
                             100 * most);
    CAPTURE(validation);
    CHECK(median <= most);
  }
  for (const std::string& file : files) {
    const std::string path = "collectives/presets/" + file + ".yaml";
    CAPTURE(path);
    check_same_figures(test::yaml(read_text_file(top.path(path))),
                       test::yaml(read_text_file(path)));
  }
}

TEST_CASE("each of AMD's machines is predicted by a fit to the others", "[accuracy]") {
  check_refit("rccl", {"mi300x"}, {{"AMD machines", 0.15}});
}

TEST_CASE("each node count on Slingshot is predicted by a fit to the others", "[accuracy]") {
  check_refit(
      "slingshot", {"shared/slingshot", "a100"},
      {{"Alps node counts", 0.20}, {"Polaris node counts", 0.30}, {"Slingshot machines", 0.30}});
}

TEST_CASE("each GPU count and machine on PCIe is predicted by a fit to the other", "[accuracy]") {
  check_refit("pcie", {"shared/pcie", "l40s"},
              {{"PCIe GPU counts", 0.20}, {"PCIe machines", 0.20}});
}

}  // namespace
}  // namespace weft::analysis
