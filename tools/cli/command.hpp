#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "core/value.hpp"
#include "tools/cli/console.hpp"

namespace weft {

/// Commands describe their options in these terms, so that only one file compiles the parser.
struct Option {
  enum class Count : std::uint8_t { optional, required, any, at_least_one };

  /// "--trace", "-b,--min-bytes", or for a positional argument "SCENARIO". Arguments knows it by
  /// the last of these names.
  std::string names;
  /// "FILE". Empty for a flag or a positional argument.
  std::string value;
  std::string help;
  Count count = Count::optional;
};

class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> given)
      : given_(std::move(given)) {}

  [[nodiscard]] bool has(const std::string& name) const { return !all(name).empty(); }
  [[nodiscard]] const std::vector<std::string>& all(const std::string& name) const {
    return given_.at(name);
  }
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback = "") const {
    return has(name) ? all(name).back() : fallback;
  }
  /// As part of a document, in which an error will name the option.
  [[nodiscard]] Value value(const std::string& name, const std::string& fallback = "") const {
    return std::move(Value(text(name, fallback)).locate(Location::named(name)));
  }
  /// Applies `parse` to the text, adding the option's name to an InputError that it throws.
  template <class Parse>
  [[nodiscard]] auto parsed(const std::string& name, Parse parse,
                            const std::string& fallback = "") const {
    try {
      return parse(text(name, fallback));
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  }

 private:
  std::map<std::string, std::vector<std::string>> given_;
};

/// Every command also takes --json.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  /// Returns the exit status.
  int (*run)(const Arguments& arguments, Console& console) = nullptr;
};

Command run_command();
Command collective_command();
Command calibrate_command();
Command score_command();
Command topology_command();
Command presets_command();
Command sweep_command();
Command simai_command();
Command search_command();
Command compare_command();

}  // namespace weft
