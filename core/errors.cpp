#include "core/errors.hpp"

#include <fmt/core.h>

namespace weft::inline core {

void broken(const char* invariant, std::source_location where) {
  throw std::logic_error(
      fmt::format("expected that {} ({}:{})", invariant, where.file_name(), where.line()));
}

}  // namespace weft::inline core
