#include "analysis/calibration/least_squares.hpp"

#include <cmath>

#include "test/support/testing.hpp"

namespace weft::analysis {
namespace {

/// Errors of t = latency + size / rate against 5 + size / 200, with every `spoiled`-th time
/// tripled.
std::vector<double> line_errors(double latency, double rate, int spoiled = 1000) {
  std::vector<double> errors;
  for (int i = 1; i <= 24; ++i) {
    const double size = std::exp2(i);
    const double measured = (5 + size / 200) * (i % spoiled == 0 ? 3 : 1);
    errors.push_back(std::log((latency + size / rate) / measured));
  }
  return errors;
}

}  // namespace

TEST_CASE("a fit finds its values from far away, despite outliers") {
  const std::vector<Unknown> unknowns{{.start = 50}, {.start = 10}};
  const Fit fit = fit_least_squares(unknowns, [](auto x) { return line_errors(x[0], x[1], 6); });
  // Plain least squares would be out by a factor of 3^(1/6) = 1.2.
  CHECK(fit.values[0] == Approx(5).epsilon(0.01));
  CHECK(fit.values[1] == Approx(200).epsilon(0.01));
}

TEST_CASE("a fit keeps to its bounds") {
  const std::vector<Unknown> unknowns{{.start = 4}, {.start = 100, .most = 150}};
  const Fit fit = fit_least_squares(unknowns, [](auto x) { return line_errors(x[0], x[1]); });
  CHECK(fit.values[1] == Approx(150));
}

TEST_CASE("a fit leaves alone what the data cannot determine") {
  // The third unknown has no effect, and only the product of the last two has.
  const std::vector<Unknown> unknowns{{.start = 4}, {.start = 10}, {.start = 7}, {.start = 15}};
  const Fit fit =
      fit_least_squares(unknowns, [](auto x) { return line_errors(x[0], x[1] * x[3]); });
  CHECK(fit.determined[0]);
  CHECK(!fit.determined[2]);
  CHECK(fit.values[2] == 7);
  REQUIRE(fit.determined[1] != fit.determined[3]);
  const std::size_t held = fit.determined[1] ? 3 : 1;
  CHECK(fit.values[held] == unknowns[held].start);
  CHECK(fit.values[1] * fit.values[3] == Approx(200).epsilon(0.005));
}

}  // namespace weft::analysis
