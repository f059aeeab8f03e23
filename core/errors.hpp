#pragma once

#include <source_location>
#include <stdexcept>

namespace weft::inline core {

/// The input is wrong. The message says where, and what would be valid. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The key itself was refused, whatever its value.
class UnknownKey : public InputError {
 public:
  using InputError::InputError;
};

/// The input was well formed but the run could not finish: a deadlock, a full disk. Exit status 1.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws std::logic_error: a bug in Weft, never the user's fault.
[[noreturn]] void broken(const char* invariant,
                         std::source_location where = std::source_location::current());

/// Checks an invariant, in release builds too.
inline void ensure(bool holds, const char* invariant,
                   std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken(invariant, where);
  }
}

}  // namespace weft::inline core
