// One step of tools/refit/refit, which builds and runs this from the top of the source tree.
//
//   refit_step                          lists the steps of plan.yaml
//   refit_step DATA STEP [--validate]   runs one

#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "api/refit/refit.hpp"

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const bool validate = arguments.size() == 3 && arguments[2] == "--validate";
  const auto print = [](const std::string& line) { std::cout << line << '\n' << std::flush; };
  try {
    if (arguments.empty()) {
      for (const std::string& step : weft::api::refit_steps(".")) print(step);
    } else if (arguments.size() == 2 || validate) {
      weft::api::refit({".", arguments[0], arguments[1], validate}, print);
    } else {
      std::cerr << "usage: refit_step [DATA STEP [--validate]]\n";
      return 2;
    }
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
