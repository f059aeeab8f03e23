#include "core/keys.hpp"

#include "core/json.hpp"
#include "core/key_types.hpp"
#include "test/support/testing.hpp"

namespace weft {
namespace {

enum class Medium : std::uint8_t { copper, fibre };
constexpr std::array<std::string_view, 2> medium_names{"copper", "fibre"};

struct Cable {
  Rate speed;
  Medium medium = Medium::copper;
  int lanes = 0;
  std::optional<Time> delay;
};

struct CableKeys : KeysOf<Cable> {
  Key<Rate> speed = add("speed", type::rate().required(), "One way", &Cable::speed);
  Key<Medium> medium = add("medium", type::choice<Medium>(medium_names).or_else("fibre"),
                           "What it is made of", &Cable::medium);
  Key<int> lanes = add("lanes", type::integer(1, 8).or_else(4), "Side by side", &Cable::lanes);
  Key<Time> delay = add("delay", type::time().from(Basis::measured), "End to end", &Cable::delay);
  Key<std::string> label = add("label", type::text(), "Bound to no member");
};

struct SpliceKeys : CableKeys {
  Key<Bytes> buffer = add("buffer", type::size(1_KiB, 1_MiB), "At the joint");
};

struct NestKeys : KeyTable {
  Key<Field> inner =
      add("inner", type::field(form::named("nest", form::section<NestKeys>())), "Another");
};

Cable read_cable(std::string_view text) {
  Value document = test::yaml(text);
  return keys_of<CableKeys>().read(Field(document));
}

template <class T>
T read_as(const Type<T>& type, std::string_view text) {
  Value document = test::yaml("key: " + std::string(text));
  return type.read(Field(document)["key"]);
}

bool is_json(const Value& value, std::string_view json) {
  UNSCOPED_INFO(to_json(value));
  return to_json(value) == to_json(from_json(json));
}

TEST_CASE("keys: a table fills the members that its keys are bound to") {
  const Cable cable = read_cable("{speed: 400Gb/s, medium: copper, lanes: 2, delay: 5ns}");
  CHECK(cable.speed == 400_Gbps);
  CHECK(cable.medium == Medium::copper);
  CHECK(cable.lanes == 2);
  CHECK(cable.delay == 5_ns);
}

TEST_CASE("keys: defaults are written after the user's keys, in the order of declaration") {
  Value document = test::yaml("speed: 1GB/s");
  const Cable cable = keys_of<CableKeys>().read(Field(document));
  CHECK(cable.medium == Medium::fibre);
  CHECK(cable.lanes == 4);
  CHECK_FALSE(cable.delay);
  CHECK(is_json(document, R"({"speed": "1GB/s", "medium": "fibre", "lanes": 4})"));
}

TEST_CASE("keys: an unbound key may be optional, or have a default from its reader") {
  Value document = test::yaml("{}");
  const Field section(document);
  const auto& keys = keys_of<CableKeys>();
  CHECK_FALSE(keys.lanes.read_if_given(section));
  CHECK(is_json(document, "{}"));
  CHECK(keys.label.read(section, "first") == "first");
  CHECK(keys.label.read(section, "second") == "first");
  CHECK(section[keys.label].text() == "first");
}

TEST_CASE("keys: a refusal names the place and what would be valid") {
  CHECK_THROWS_WITH(read_cable("speed: 1GB/s\nlane: 2"),
                    "test.yaml:2: lane: unknown key 'lane'; did you mean 'lanes'? "
                    "Valid: speed, medium, lanes, delay, label");
  CHECK_THROWS_WITH(read_cable("lanes: 2"), "test.yaml:1: speed: this key is required");
  CHECK_THROWS_WITH(read_cable("speed: 1GB/s\nlanes: 9"),
                    "test.yaml:2: lanes: 9 is too large; the most is 8");
  CHECK_THROWS_WITH(read_cable("{speed: 1GB/s, medium: air}"), says("Valid: copper, fibre"));
  CHECK_THROWS_WITH(read_cable("[1]"), says("expected keys and values, found a list"));
}

TEST_CASE("keys: an extended table takes more keys, and leaves its base as it was") {
  Value document = test::yaml("{speed: 1GB/s, buffer: 2MiB}");
  const Field section(document);
  const auto& keys = keys_of<SpliceKeys>();
  CHECK(keys.read(section).lanes == 4);
  CHECK_THROWS_WITH(keys.buffer.read(section), says("it must be from 1 KiB to 1 MiB"));
  CHECK_THROWS_WITH(keys_of<CableKeys>().check(section), says("unknown key 'buffer'"));
}

TEST_CASE("keys: a name cannot be declared twice") {
  struct Twice : CableKeys {
    Key<int> again = add("lanes", type::integer(1), "Again");
  };
  CHECK_THROWS_WITH(Twice(), says("a key is declared once"));
}

TEST_CASE("keys: lists and subsections check each of their parts") {
  CHECK(read_as(type::list_of(type::integer(0)), "[3, 1]") == std::vector{3, 1});
  CHECK(read_as(type::one_or_more(type::integer(0)), "3") == std::vector{3});
  CHECK_THROWS_WITH(read_as(type::list_of(type::integer(0)), "3"), says("expected a list"));
  CHECK_THROWS_WITH(read_as(type::one_or_more(type::integer(0)), "[3, -1]"),
                    says("key.1: -1 is too small"));
  CHECK_THROWS_WITH(read_as(type::section<CableKeys>(), "{colour: red}"),
                    says("key.colour: unknown key"));
}

TEST_CASE("keys: the schema gives each key's range, help, default and source") {
  Value definitions = Value::map();
  const Value schema = keys_of<CableKeys>().schema(definitions);
  CHECK(is_json(*schema.find("required"), R"(["speed"])"));
  CHECK(is_json(*schema.find("additionalProperties"), "false"));
  const Value& keys = *schema.find("properties");
  CHECK(keys.children().size() == 5);
  CHECK(is_json(*keys.find("lanes"), R"({"type": "integer", "minimum": 1, "maximum": 8,
                                         "description": "Side by side", "default": 4})"));
  CHECK(is_json(*keys.find("medium")->find("enum"), R"(["copper", "fibre"])"));
  CHECK(keys.find("delay")->find("x-source")->text() == "measured");
}

TEST_CASE("keys: a named form may contain itself") {
  Value definitions = Value::map();
  const Value schema = keys_of<NestKeys>().schema(definitions);
  CHECK(schema.find("properties")->find("inner")->find("$ref")->text() == "#/definitions/nest");
  REQUIRE(definitions.children().size() == 1);
  CHECK(to_json(*definitions.find("nest")) == to_json(schema));
}

TEST_CASE("keys: each variant of a section applies when its word is given") {
  Value definitions = Value::map();
  const Value schema = form::variants("medium", "medium", [] {
    return std::vector<form::Variant>{{"copper", &keys_of<CableKeys>()},
                                      {"fibre", &keys_of<SpliceKeys>()}};
  })(definitions);
  CHECK(is_json(schema.find("allOf")->children().back(), R"({
    "if": {"type": "object", "required": ["medium"], "properties": {"medium": {"const": "fibre"}}},
    "then": {"$ref": "#/definitions/medium_fibre"}})"));
  CHECK(definitions.find("medium_fibre")->find("properties")->find("buffer") != nullptr);
  CHECK(definitions.find("medium_copper")->find("properties")->find("buffer") == nullptr);
}

}  // namespace
}  // namespace weft
