#include "workload/traces/recorded/input_stream.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <zlib.h>

#include "core/errors.hpp"
#include "core/file_listener.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"

namespace weft::workload::recorded {
namespace {

constexpr unsigned buffer_bytes = 1U << 16U;
/// Real traces shrink ten to thirty times. A limit on the size itself would have to be tens of
/// gigabytes, and take minutes to reach.
constexpr std::int64_t most_expansion = 200;
constexpr Bytes always_unpacked = 4_MiB;

[[noreturn]] void unreadable(const std::string& path) {
  throw InputError(
      fmt::format("{}: cannot be read: {}", path, std::generic_category().message(errno)));
}

}  // namespace

InputStream::InputStream(std::string path)
    : path_(std::move(path)), file_(nullptr, gzclose), buffer_(buffer_bytes, '\0') {
  FileListener::tell(FileUse::read, path_);
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) unreadable(path_);
}

void InputStream::read_as_text() {
  constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
  const std::string encoding = encoding_of(peek().substr(0, 64));
  if (encoding == "UTF-8" || encoding == "windows-1252") {
    if (peek().starts_with(utf8_mark)) skip(utf8_mark.size());
    return;
  }
  std::string bytes;
  for (; !peek().empty(); skip(unread_.size())) {
    if (bytes.size() + unread_.size() > max_text_file_bytes) {
      throw InputError(path_ + ": is larger than the limit for UTF-16 text; save it as UTF-8");
    }
    bytes += unread_;
  }
  file_.reset();
  unread_ = buffer_ = decode_text(std::move(bytes), path_);
}

void InputStream::check_expansion() {
  const Bytes unpacked(gztell(file_.get()));
  const Bytes packed(gzoffset(file_.get()));  // negative for a pipe
  if (unpacked <= always_unpacked || packed < Bytes() || unpacked <= packed * most_expansion)
    return;
  throw InputError(
      fmt::format("{}: it unpacks to more than {} times its size, the limit; if that is right, "
                  "unpack it first",
                  path_, most_expansion));
}

void InputStream::refill() {
  if (!file_) return;
  const int count = gzread(file_.get(), buffer_.data(), buffer_bytes);
  // Even after a read that gave data, since zlib 1.3.2 forgets an early end at the next one.
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) unreadable(path_);
  if (status == Z_BUF_ERROR) throw InputError(path_ + ": is truncated: its gzip data ends early");
  if (status != Z_OK) throw InputError(path_ + ": its gzip data is damaged");
  if (count <= 0) return;
  check_expansion();
  unread_ = std::string_view(buffer_).substr(0, count);
}

}  // namespace weft::workload::recorded
