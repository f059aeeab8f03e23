#pragma once

// What a caller can learn about the reading of a document, beyond its outcome.

#include <functional>
#include <string>

#include "core/errors.hpp"

namespace weft {

/// The key itself was refused, whatever its value.
class UnknownKey : public InputError {
 public:
  using InputError::InputError;
};

/// While it lives, it is told of every path that Field::path reads on this thread, before the file
/// is opened. The path is absolute, with its links not yet followed.
class PathListener {
 public:
  explicit PathListener(std::function<void(const std::string&)> on_path);
  PathListener(const PathListener&) = delete;
  PathListener& operator=(const PathListener&) = delete;
  ~PathListener();

  static void tell_all(const std::string& path);

 private:
  std::function<void(const std::string&)> on_path_;
  PathListener* outer_;
};

}  // namespace weft
