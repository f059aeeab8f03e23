#include "core/cbor.hpp"

#include <sstream>

#include "test/support/testing.hpp"

namespace weft::test {
namespace {

void check_identical(const Value& copy, const Value& original) {
  CHECK(copy.kind() == original.kind());
  CHECK(copy.key() == original.key());
  CHECK(copy.text() == original.text());
  CHECK(copy.location().describe() == original.location().describe());
  REQUIRE(copy.children().size() == original.children().size());
  auto part = copy.children().begin();
  for (const Value& each : original.children()) check_identical(*part++, each);
}

TEST_CASE("A message keeps kinds, texts, order and locations") {
  Value document = yaml("z: 1.50\na:\n  - {}\n  - []\n  - ~\n");
  document.set("whole number", 2.0);
  document.set("largest", std::numeric_limits<std::uint64_t>::max());
  document.set("flag", false);
  document.set("bytes", std::string("\xff\0\n", 3))
      .locate({std::make_shared<const Source>(Source{"other.yaml", "/far"}), 7});

  const std::string bytes = to_cbor(document);
  std::istringstream stream(bytes + bytes + bytes.substr(0, bytes.size() - 1));
  for (int whole = 0; whole < 2; ++whole) {
    const Value copy = read_cbor(stream).value();
    check_identical(copy, document);
    CHECK(copy.find("bytes")->location().source->folder == "/far");
  }
  CHECK(!read_cbor(stream).has_value());
}

}  // namespace
}  // namespace weft::test
