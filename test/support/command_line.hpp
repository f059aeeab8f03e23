#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "core/yaml.hpp"
#include "test/support/testing.hpp"
#include "tools/cli/command_line.hpp"

namespace weft::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  [[nodiscard]] Value json() const { return parse_yaml(out, {.name = "standard output"}); }
};

/// Runs the `weft` command in this process.
inline Outcome weft(std::vector<std::string> words) {
  std::ostringstream out;
  std::ostringstream err;
  tools::Console console(out, err, false);
  const int status = tools::run_command_line(std::move(words), console);
  return {status, out.str(), err.str()};
}

}  // namespace weft::test
