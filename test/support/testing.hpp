#pragma once

// Hides the difference between Catch2 2 and 3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
using Catch::Approx;
inline auto says(const std::string& text) {
  return Catch::Matchers::ContainsSubstring(text);
}
#else
#include <catch2/catch.hpp>
inline auto says(const std::string& text) {
  return Catch::Matchers::Contains(text);
}
#endif

#include <optional>
#include <string>
#include <string_view>

#include "core/units.hpp"
#include "core/value.hpp"

namespace weft::test {

/// Parses YAML as if it were the file "test.yaml".
Value yaml(std::string_view text);

/// The path of a file under WEFT_MEASUREMENTS, which holds what is not ours to ship. If it
/// is absent this says so and returns nothing, and the test should return. With
/// WEFT_NEEDS_SHARED set, the test fails instead.
std::optional<std::string> shared_file(const std::string& relative_path);

/// A folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ + "/" + name; }
  /// Writes a file and returns its path.
  [[nodiscard]] std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace weft::test

template <>
struct Catch::StringMaker<weft::Time> {
  static std::string convert(weft::Time time) { return std::to_string(time.picoseconds()) + " ps"; }
};
template <>
struct Catch::StringMaker<weft::Bytes> {
  static std::string convert(weft::Bytes size) { return std::to_string(size.count()) + " B"; }
};
template <>
struct Catch::StringMaker<weft::Rate> {
  static std::string convert(weft::Rate rate) { return to_string(rate); }
};
