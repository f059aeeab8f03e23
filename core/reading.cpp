#include "core/reading.hpp"

#include <utility>

namespace weft {
namespace {

thread_local PathListener* innermost = nullptr;

}  // namespace

PathListener::PathListener(std::function<void(const std::string&)> on_path)
    : on_path_(std::move(on_path)), outer_(std::exchange(innermost, this)) {}

PathListener::~PathListener() {
  innermost = outer_;
}

void PathListener::tell_all(const std::string& path) {
  for (const PathListener* each = innermost; each != nullptr; each = each->outer_) {
    each->on_path_(path);
  }
}

}  // namespace weft
