#include "workload/recorded/input_stream.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <zlib.h>

#include "core/errors.hpp"

namespace weft::recorded {
namespace {

constexpr unsigned buffer_bytes = 1U << 16U;

[[noreturn]] void unreadable(const std::string& path) {
  throw InputError(
      fmt::format("{}: cannot be read: {}", path, std::generic_category().message(errno)));
}

}  // namespace

InputStream::InputStream(std::string path)
    : path_(std::move(path)), file_(nullptr, gzclose), buffer_(buffer_bytes, '\0') {
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) unreadable(path_);
}

void InputStream::refill() {
  const int count = gzread(file_.get(), buffer_.data(), buffer_bytes);
  if (count > 0) {
    unread_ = std::string_view(buffer_).substr(0, count);
    return;
  }
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) unreadable(path_);
  if (status == Z_BUF_ERROR) throw InputError(path_ + ": is truncated: its gzip data ends early");
  if (status != Z_OK) throw InputError(path_ + ": its gzip data is damaged");
}

}  // namespace weft::recorded
