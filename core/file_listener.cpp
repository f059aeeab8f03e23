#include "core/file_listener.hpp"

#include <utility>

namespace weft::inline core {
namespace {

thread_local FileListener* innermost_listener = nullptr;

}  // namespace

FileListener::FileListener(Callback on_use)
    : on_use_(std::move(on_use)), outer_(std::exchange(innermost_listener, this)) {}

FileListener::~FileListener() {
  innermost_listener = outer_;
}

void FileListener::tell(FileUse use, const std::string& path) {
  for (const auto* each = innermost_listener; each != nullptr && each->on_use_;
       each = each->outer_) {
    each->on_use_(use, path);
  }
}

}  // namespace weft::inline core
