#include "core/units.hpp"

#include <random>

#include "core/errors.hpp"
#include "test/support/testing.hpp"

namespace weft {

TEST_CASE("quantities are read with their units") {
  CHECK(parse_bytes("64MiB") == Bytes(67'108'864));
  CHECK(parse_bytes("1.5 GB") == Bytes(1'500'000'000));
  CHECK(parse_bytes("4096") == 4_KiB);
  CHECK(parse_time("1.5us") == 1500_ns);
  CHECK(parse_time("0") == Time());
  CHECK(parse_rate("400Gb/s") == 50_GBps);
  // 50 GB/s moves 50 bytes a nanosecond.
  CHECK(transfer_time(5000_B, 400_Gbps) == 100_ns);
}

TEST_CASE("a missing or unknown unit is refused") {
  CHECK_THROWS_WITH(parse_rate("400"), says("no unit"));
  CHECK_THROWS_WITH(parse_time("5"), says("no unit"));
  CHECK_THROWS_WITH(parse_bytes("64mib"), says("did you mean 'MiB'"));
  CHECK_THROWS_WITH(parse_bytes("1.5"), says("whole number"));
  for (const char* text : {"-1us", "nanus", "infs", "", "1e30s"}) {
    CHECK_THROWS_AS(parse_time(text), InputError);
  }
  CHECK_THROWS_AS(parse_rate("0GB/s"), InputError);
}

TEST_CASE("overflow is an error, not a wrap") {
  CHECK_THROWS_AS(Time::never() + 1_ns, InputError);
  CHECK_THROWS_AS(1_GiB * (std::int64_t{1} << 40), InputError);
  CHECK_THROWS_AS(transfer_time(1_B, Rate()), InputError);
}

TEST_CASE("exact text parses back to the same value") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const auto count = static_cast<std::int64_t>(random() >> (2 + random() % 60));
    const Time time = Time::from_picoseconds(count);
    const Rate rate(1 + static_cast<double>(count) / 7);
    REQUIRE(parse_time(to_exact_string(time)) == time);
    REQUIRE(parse_bytes(to_exact_string(Bytes(count))) == Bytes(count));
    REQUIRE(parse_rate(to_exact_string(rate)).bytes_per_second() ==
            Approx(rate.bytes_per_second()).epsilon(1e-15));
  }
}

}  // namespace weft
