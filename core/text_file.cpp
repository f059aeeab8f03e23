#include "core/text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>

#include <boost/config/helper_macros.hpp>
#include <dlfcn.h>
#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include "core/errors.hpp"
#include "core/file_listener.hpp"
#include "core/units.hpp"

namespace weft::inline core {
namespace {

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path, why));
}

std::string read_bytes(const std::string& path) {
  FileListener::tell(FileUse::read, path);
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  if (std::filesystem::is_directory(path)) refuse(path, "is a folder, not a file");

  const auto check_size = [&](std::uintmax_t size) {
    if (size <= max_text_file_bytes) return;
    refuse(path, "is larger than the limit for a text file, " +
                     to_string(Bytes(static_cast<std::int64_t>(max_text_file_bytes))));
  };
  std::string bytes;
  if (std::filesystem::is_regular_file(path)) {  // a pipe has no size
    const std::uintmax_t size = std::filesystem::file_size(path);
    check_size(size);
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    check_size(bytes.size() + file.gcount());
    bytes.append(chunk.data(), file.gcount());
  }
  if (file.bad()) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  return bytes;
}

std::int32_t length_of(std::string_view bytes) {
  return static_cast<std::int32_t>(bytes.size());
}

/// Linking the library of ICU's detector would add a fifth to every start, and few files need it.
void* load_from_icu(const char* function) {
  void* const library = dlopen("libicui18n.so." U_ICU_VERSION_SHORT, RTLD_LAZY);
  if (library == nullptr) throw RunError(fmt::format("ICU cannot be loaded: {}", dlerror()));
  return dlsym(library, function);
}
#define WEFT_ICU(function) \
  reinterpret_cast<decltype(&(function))>(load_from_icu(BOOST_STRINGIZE(function)))

Encoding detect_utf16(std::string_view sample) {
  UErrorCode status = U_ZERO_ERROR;
  const std::shared_ptr<UCharsetDetector> detector(WEFT_ICU(ucsdet_open)(&status),
                                                   WEFT_ICU(ucsdet_close));
  WEFT_ICU(ucsdet_setText)(detector.get(), sample.data(), length_of(sample), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = WEFT_ICU(ucsdet_detectAll)(detector.get(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const std::string name = WEFT_ICU(ucsdet_getName)(match, &status);
    // One stray zero in 8-bit text earns a confidence of 20.
    const bool is_likely = WEFT_ICU(ucsdet_getConfidence)(match, &status) > 20;
    if (is_likely && name.starts_with("UTF-16")) return {name};
  }
  return {};
}

/// ICU calls this with the bytes that are not UTF-8.
void read_as_windows_1252(const void* /*context*/, UConverterToUnicodeArgs* output,
                          const char* bytes, std::int32_t count, UConverterCallbackReason reason,
                          UErrorCode* status) {
  if (reason != UCNV_ILLEGAL) return;
  const icu::UnicodeString text(bytes, count, "windows-1252");
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, text.getBuffer(), text.length(), 0, status);
}

std::string to_utf8(std::string_view bytes, const std::string& encoding, const std::string& path) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(),
                      encoding == "UTF-8" ? read_as_windows_1252 : UCNV_TO_U_CALLBACK_STOP, nullptr,
                      nullptr, nullptr, &status);
  // A byte becomes at most three.
  std::string text(std::min<std::size_t>(3 * bytes.size(), INT32_MAX), '\0');
  const auto length = ucnv_toAlgorithmic(UCNV_UTF8, converter.getAlias(), text.data(),
                                         length_of(text), bytes.data(), length_of(bytes), &status);
  if (status == U_TRUNCATED_CHAR_FOUND || status == U_ILLEGAL_CHAR_FOUND) {
    refuse(path, "is damaged UTF-16 text, with half a character; save it again as UTF-8");
  }
  if (U_FAILURE(status) != 0)
    refuse(path, "cannot be decoded: " + std::string(u_errorName(status)));
  return text.substr(0, length);
}

void refuse_packed(std::string_view bytes, const std::string& path) {
  if (bytes.starts_with("\x1F\x8B")) refuse(path, "is compressed with gzip; unpack it first");
  if (bytes.starts_with("PK\x03\x04")) {
    refuse(path, "is a zip archive or a spreadsheet; unpack it, or save it as CSV");
  }
}

void refuse_binary(std::string_view text, const std::string& path) {
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    const auto line = 1 + std::ranges::count(text.substr(0, zero), '\n');
    refuse(path, fmt::format("is binary, not text: line {} holds a zero byte", line));
  }
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

Encoding encoding_of(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  if (const char* name =
          ucnv_detectUnicodeSignature(bytes.data(), length_of(bytes), &mark, &status)) {
    return {name, static_cast<std::size_t>(mark)};
  }
  // The detector is slow, and mistakes one 8-bit encoding for another. So it sees only the place of
  // a zero byte, which no 8-bit text holds.
  const std::size_t zero = bytes.substr(0, 4096).find('\0');
  if (zero == std::string_view::npos) return {};
  return detect_utf16(bytes.substr(zero - zero % 2, 32));
}

std::string read_text_file(const std::string& path) {
  return decode_text(read_bytes(path), path);
}

std::string decode_text(std::string bytes, const std::string& path) {
  refuse_packed(bytes, path);
  const auto [encoding, mark_bytes] = encoding_of(bytes);
  if (encoding != "UTF-8" && !encoding.starts_with("UTF-16")) {
    refuse(path, fmt::format("is {} text; save it as UTF-8", encoding));
  }
  bytes.erase(0, mark_bytes);
  const bool is_ascii =
      encoding == "UTF-8" && std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; });
  if (!is_ascii) bytes = to_utf8(bytes, encoding, path);
  refuse_binary(bytes, path);
  unify_line_ends(bytes);
  return bytes;
}

}  // namespace weft::inline core
