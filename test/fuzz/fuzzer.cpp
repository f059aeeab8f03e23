// libFuzzer's entry. One program serves every target, as each would take long to link.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/errors.hpp"
#include "test/fuzz/targets.hpp"

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread
  if (value == nullptr) throw weft::InputError(std::string(name) + " is unset; see tools/dev fuzz");
  return value;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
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
