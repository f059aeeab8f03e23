// libFuzzer's entry. One program serves every target, as each would take long to link.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>

#include "core/errors.hpp"
#include "test/fuzz/targets.hpp"

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread
  if (value == nullptr) throw weft::InputError(std::string(name) + " is unset; see tools/dev fuzz");
  return value;
}

/// Replaces a number by a small one, or by one at the edge of its type.
void change_number(std::string& text, std::minstd_rand& random) {
  constexpr std::array edges{"0",          "-1",          "0.5",
                             "255",        "65536",       "1048576",
                             "2147483647", "-2147483648", "9223372036854775807",
                             "1e15",       "1e308",       "1e-308"};
  const std::size_t digit = text.find_first_of("0123456789", random() % text.size());
  if (digit == std::string::npos) return;
  const std::size_t first = text.find_last_not_of("0123456789.", digit) + 1;
  const std::size_t end = text.find_first_not_of("0123456789.", digit);
  text.replace(
      first, end - first,
      random() % 2 == 0 ? std::to_string(random() % 10) : edges.at(random() % edges.size()));
}

/// Drops a line, moves it or copies it.
void change_line(std::string& text, std::minstd_rand& random) {
  const auto any_line_start = [&] { return text.rfind('\n', random() % (text.size() + 1)) + 1; };
  const std::size_t first = any_line_start();
  const std::string line = text.substr(first, text.find('\n', first) + 1 - first);
  const auto choice = random() % 3;
  if (choice < 2) text.erase(first, line.size());
  if (choice > 0) text.insert(any_line_start(), line);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// Changing bytes mostly breaks the syntax, so half of the changes keep it and go deeper.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string text(data, data + size);
  (random() % 3 == 0 ? change_line : change_number)(text, random);
  text.resize(std::min(text.size(), room));
  std::ranges::copy(text, data);
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const weft::fuzz::Target& target = weft::fuzz::find_target(setting("WEFT_FUZZ_TARGET"));
  static const std::string folder = setting("WEFT_FUZZ_FOLDER");
  try {
    static_cast<void>(target.run(std::string(data, data + size), folder));
  } catch (const weft::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a good end,
  } catch (const weft::RunError&) {    // NOLINT(bugprone-empty-catch): and so is a deadlock.
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
