#include "core/text_file.hpp"

#include <filesystem>

#include "test/support/testing.hpp"

namespace weft {
namespace {

using namespace std::string_literals;

std::string read_back(std::string_view bytes) {
  const test::TemporaryFolder folder;
  return read_text_file(folder.write("file.txt", bytes));
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

TEST_CASE("text comes back as UTF-8 whatever its encoding") {
  const std::string expected = "time: 5µs €\n";
  CHECK(read_back(expected) == expected);
  CHECK(read_back("\xEF\xBB\xBF" + expected) == expected);
  CHECK(read_back("time: 5\xB5s \x80\n") == expected);  // Windows-1252
  for (const bool big_endian : {false, true}) {
    CHECK(read_back(utf16(u"\uFEFFtime: 5µs €\r\n", big_endian)) == expected);
    CHECK(read_back(utf16(u"time: 5µs €\r\n", big_endian)) == expected);
    CHECK(read_back(utf16(u"\uFEFF\U0001F9F5", big_endian)) == "\U0001F9F5");  // a surrogate pair
  }
  CHECK(read_back("\xFF\xFE\0\0a\0\0\0"s) == "a");  // UTF-32
  CHECK(read_back("").empty());
}

TEST_CASE("one letter decides the encoding of a long file, wherever it is") {
  const std::string rows(100'000, 'a');
  CHECK(read_back(rows + "µ") == rows + "µ");
  CHECK(read_back(rows + "\xB5") == rows + "µ");
  CHECK(read_back(rows + "\xE4") == rows + "ä");  // in UTF-8 it would begin three bytes
}

TEST_CASE("UTF-16 needs no mark, even if it is short or mostly in another script") {
  const bool big_endian = GENERATE(false, true);
  CHECK(read_back(utf16(u"{}", big_endian)) == "{}");
  CHECK(read_back(utf16(u"a: 1\n", big_endian)) == "a: 1\n");
  CHECK(read_back(utf16(u"# 測定測定測定測定測定測定測定測定\na,b\n", big_endian)) ==
        "# 測定測定測定測定測定測定測定測定\na,b\n");
}

TEST_CASE("every line end becomes a newline") {
  CHECK(read_back("a\r\nb\rc\n\r\nd\r") == "a\nb\nc\n\nd\n");
}

TEST_CASE("what is not text is refused") {
  CHECK_THROWS_WITH(read_back("some text\nthen \0 a zero"s), says("binary, not text: line 2"));
  CHECK_THROWS_WITH(read_back(std::string(64, '\0')), says("binary"));
  CHECK_THROWS_WITH(read_back("\x1F\x8B\x08 and more"), says("gzip"));
  CHECK_THROWS_WITH(read_back("PK\x03\x04 and more"), says("save it as CSV"));
  CHECK_THROWS_WITH(read_back("\xFF\xFE"
                              "a\0b"s),
                    says("half a character"));
  CHECK_THROWS_WITH(read_back("\xFF\xFE\x3E\xD8z\0"s), says("damaged UTF-16"));
  CHECK_THROWS_WITH(read_back("\xFF\xFE\x3E\xD8"s), says("damaged UTF-16"));
}

TEST_CASE("a file that cannot be read is refused with the reason") {
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(read_text_file(folder.path("absent")), says("absent: cannot be read"));
  CHECK_THROWS_WITH(read_text_file(folder.path()), says("is a folder"));
  const std::string sparse = folder.write("huge", "");
  std::filesystem::resize_file(sparse, max_text_file_bytes + 1);
  CHECK_THROWS_WITH(read_text_file(sparse), says("limit for a text file, 1 GiB"));
}

}  // namespace
}  // namespace weft
