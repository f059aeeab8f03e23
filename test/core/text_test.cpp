#include "core/text.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "test/support/testing.hpp"

namespace weft {
namespace {

TEST_CASE("text is trimmed, split and joined") {
  CHECK(trim(" \ta b\r\n") == "a b");
  CHECK(trim("  ").empty());
  CHECK(split("a,,b,", ',') == std::vector<std::string_view>{"a", "", "b", ""});
  CHECK(join(std::vector<std::string>{"", "a", "b"}, "/") == "/a/b");
}

TEST_CASE("a number is the whole text, and finite") {
  CHECK(to_integer(" +12 ") == 12);
  CHECK(to_number("-1.5e3") == -1500);
  for (const char* text : {"", "12x", "1.5", "+-1", "9223372036854775808"}) {
    CHECK_FALSE(to_integer(text));
  }
  for (const char* text : {"nan", "inf", "1e999", "1,5", "0x10"}) CHECK_FALSE(to_number(text));
}

TEST_CASE("counts read as English") {
  CHECK(with_commas(-123'456) == "-123,456");
  CHECK(with_commas(1'000'000) == "1,000,000");
  CHECK(counted(1, "rank") == "1 rank");
  CHECK(counted(2048, "switch") == "2,048 switches");
}

TEST_CASE("a misspelling gets the nearest name, and a stranger gets none") {
  const std::vector<std::string> valid{"a100", "h100"};
  CHECK(unknown_name("preset", "H10", valid) ==
        "unknown preset 'H10'; did you mean 'h100'? Valid: a100, h100");
  CHECK(unknown_name("preset", "tpu", valid) == "unknown preset 'tpu'. Valid: a100, h100");
}

TEST_CASE("the first word of a name gets that name, not a short one that is spelt alike") {
  const std::vector<std::string> valid{"bf16", "fp16", "fp8_delayed", "fp8_cs"};
  CHECK(nearest_name("fp8", valid) == "fp8_delayed");
  CHECK(nearest_name("fp61", valid) == "fp16");
}

TEST_CASE("index lists keep their order") {
  CHECK(parse_index_list("9, 0-2,4-8:2", 10) == std::vector{9, 0, 1, 2, 4, 6, 8});
  CHECK(format_index_list(std::vector{9, 0, 1, 2, 4, 6, 8}) == "9,0-2,4-8:2");
  CHECK_THROWS_WITH(parse_index_list("0-8", 8), says("8 is out of range; valid: 0 to 7"));
  CHECK_THROWS_WITH(parse_index_list("0-9223372036854775807", 8), says("out of range"));
  CHECK(parse_index_list("1-7:9223372036854775807", 8) == std::vector{1});
  CHECK_THROWS_WITH(parse_index_list("0-3,2", 8), says("2 is listed twice"));
  for (const char* text : {"", "-1", "3-1", "0-4:0", "1-2-3", "a"}) {
    CHECK_THROWS_WITH(parse_index_list(text, 8), says("not an index or a range"));
  }
}

TEST_CASE("any index list reads back") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int> indices(20);
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, random);
    indices.resize(1 + random() % indices.size());
    if (trial % 2 == 0) std::ranges::sort(indices);
    REQUIRE(parse_index_list(format_index_list(indices), 20) == indices);
  }
}

}  // namespace
}  // namespace weft
