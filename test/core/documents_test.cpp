#include "core/field.hpp"
#include "core/json.hpp"
#include "core/value.hpp"
#include "core/yaml.hpp"
#include "test/support/testing.hpp"

namespace weft {
namespace {

using test::yaml;

/// JSON without blanks, for comparing documents.
std::string compact(const Value& value) {
  std::string text = to_json(value);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST_CASE("YAML and JSON give the same document") {
  CHECK(compact(yaml("b: [1, x]\na: {c: ~}")) == R"({"b":["1","x"],"a":{"c":null}})");
  CHECK(compact(yaml(R"({"b": [1, "x"], "a": {"c": null}})")) ==
        R"({"b":["1","x"],"a":{"c":null}})");
}

TEST_CASE("JSON may escape a character in two halves, as Python does") {
  CHECK(yaml(R"({"a": "\ud83e\uDDF5 \\ud83e \u00e9"})").find("a")->text() ==
        "\U0001F9F5 \\ud83e é");
}

TEST_CASE("anchors and merges are expanded, and a map's own keys win") {
  const Value document = yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}");
  CHECK(compact(*document.find("b")) == R"({"y":"3","x":"1"})");
}

TEST_CASE("bad YAML is refused with its line") {
  CHECK_THROWS_WITH(yaml("a: 1\nb: 2\na: 3"),
                    "test.yaml:3: duplicate key 'a', first given at test.yaml:1");
  CHECK_THROWS_WITH(yaml("a: 1\nb: c: d"), says("test.yaml:2: not valid YAML"));
  CHECK_THROWS_WITH(yaml("a:\n\tb: 1"), says("not tabs"));
  CHECK_THROWS_WITH(yaml("a:\u00a01\nb: 2"), says("no-break spaces"));
  CHECK_THROWS_WITH(yaml("```yaml\na: 1\n```"), says("Markdown fences"));
  CHECK_THROWS_WITH(yaml("// note\n{\n \"a\": 1\n}"), says("a comment begins with #"));
  CHECK_THROWS_WITH(yaml(","), says("a stray comma"));  // yaml-cpp never ends
  CHECK_THROWS_WITH(yaml("{a: 1},"), says("a stray comma"));
  CHECK_THROWS_WITH(yaml("a: 1\n---\nb: 2"), says("test.yaml:3: a second document"));
  CHECK_THROWS_WITH(yaml("a: &a [*a]"), says("refers to the value that holds it"));
  CHECK_THROWS_WITH(yaml("[a]: 1"), says("a key must be a plain name"));
  CHECK_THROWS_WITH(yaml(std::string(200, '[') + std::string(200, ']')), says("nested more than"));
  CHECK_THROWS_WITH(yaml("a: &a {x: 1}\nb: {<<: *a, <<: [*a]}"), says("duplicate key '<<'"));
}

TEST_CASE("any text survives being written as YAML") {
  const std::string text = GENERATE("", "null", "~", " a ", "a: b", "# c", "[x", "x, y", "x}", "*a",
                                    "\"q\"", "two\nlines", "tab\t", "-", "? a", "a:", "µs", "a?");
  Value inner = Value::map();
  inner.set(text, text);
  Value document = inner;
  document.set("deep", Value::list()).push(inner);  // written in flow style
  CAPTURE(to_yaml(document));
  CHECK(to_json(yaml(to_yaml(document))) == to_json(document));
}

TEST_CASE("JSON keeps types, every digit, and users' text as text") {
  Value list = Value::list();
  list.push(std::int64_t{9'007'199'254'740'993});
  list.push(0.1);
  list.push(true);
  list.push("\"\\\t\xFF");
  CHECK(compact(list) == "[9007199254740993,0.1,true,\"\\\"\\\\\\t\uFFFD\"]");
  CHECK_THROWS_AS(Value(std::numeric_limits<double>::quiet_NaN()), std::logic_error);
}

TEST_CASE("a dotted key sets a value at any depth") {
  Value document = yaml("a: [{b: 1}]\nc: 2");
  document.set_path("a.0.b", 3);
  document.set_path("d.e", 4);
  CHECK(compact(document) == R"({"a":[{"b":3}],"c":"2","d":{"e":4}})");
  CHECK_THROWS_WITH(document.set_path("a.1.b", 0), says("'a' is a list of 1 item"));
  CHECK_THROWS_WITH(document.set_path("c.x", 0), says("'c' is the single value '2'"));
  CHECK_THROWS_WITH(document.set_path("a..b", 0), says("write a dotted key"));
}

TEST_CASE("defaults fill maps at any depth, and never lists") {
  Value document = yaml("{a: {x: 1}, b: [1]}");
  document.fill_from(yaml("{a: {x: 2, y: 2}, b: [2, 2], c: 2}"));
  CHECK(compact(document) == R"({"a":{"x":"1","y":"2"},"b":["1"],"c":"2"})");
}

TEST_CASE("reading a field resolves the document") {
  Value document = yaml("{n: 8, on: yes, size: 1KiB, ranks: [0-1, 5]}");
  const Field root(document);
  CHECK(root["n"].integer(1) == 8);
  CHECK(root["on"].boolean());
  CHECK(root["size"].bytes() == 1024_B);
  CHECK(root["ranks"].indices(8) == std::vector{0, 1, 5});
  CHECK(root["more"].or_else(Value::map())["x"].or_else(0.5).number(0) == 0.5);
  CHECK(compact(document) ==
        R"({"n":8,"on":true,"size":"1KiB","ranks":["0-1","5"],"more":{"x":0.5}})");
}

TEST_CASE("a refusal names the file, line and key") {
  Value document = yaml("version: 2\nnet:\n  speed: 400\n  hops:\n    - 1\n    - 9");
  const Field net = Field(document)["net"];
  CHECK_THROWS_WITH(net["speed"].rate(), says("test.yaml:3: net.speed: '400' has no unit"));
  CHECK_THROWS_WITH(net["hops"].items()[1].integer(0, 8),
                    "test.yaml:6: net.hops.1: 9 is too large; the most is 8");
  CHECK_THROWS_WITH(net["kind"].text(), "test.yaml:2: net.kind: this key is required");
  CHECK_THROWS_WITH(net["hops"].text(), says("expected one value, found a list"));
  CHECK_THROWS_WITH(net["speed"].items(), says("expected a list, found '400'"));
  CHECK_THROWS_WITH(net.allow_keys({"speed", "hop"}), says("test.yaml:4: net.hops: unknown key"));
  CHECK_THROWS_WITH(check_format_version(Field(document)), says("needs a newer Weft"));
}

TEST_CASE("a path starts from the file that holds it") {
  const test::TemporaryFolder folder;
  Value document = read_yaml_file(folder.write("a.yaml", "file: b.csv"));
  Value absolute = Value(folder.path("b.csv"));
  CHECK(Field(document)["file"].path() == Field(absolute).path());
}

}  // namespace
}  // namespace weft
