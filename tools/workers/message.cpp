#include "tools/workers/message.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::tools {
namespace {

using Word = std::uint64_t;

class Encoder {
 public:
  void word(Word number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof number); }

  void text(std::string_view content) {
    word(content.size());
    bytes += content;
  }

  void value(const Value& from) {
    word(static_cast<Word>(from.kind()));
    text(from.text());
    source(from.location().source.get());
    word(from.location().line);
    word(from.children().size());
    for (const Value& child : from.children()) {
      text(child.key());
      value(child);
    }
  }

  std::string bytes;

 private:
  /// Spelt out the first time, and numbered from then on.
  void source(const Source* from) {
    const auto known = std::ranges::find(sources_, from);
    word(known - sources_.begin());
    if (known != sources_.end()) return;
    sources_.push_back(from);
    text(from->name);
    text(from->folder);
  }

  std::vector<const Source*> sources_{nullptr};
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  Word word() {
    Word number = 0;
    take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  }

  Value value() {
    const auto kind = static_cast<Value::Kind>(word());
    Value made = without_children(kind, text());
    made.locate({.source = source(), .line = static_cast<int>(word())});
    for (Word left = word(); left > 0; --left) {
      const std::string_view key = text();
      if (made.is_map()) {
        made.set(key, value());
      } else {
        made.push(value());
      }
    }
    return made;
  }

 private:
  static Value without_children(Value::Kind kind, std::string_view content) {
    switch (kind) {
      case Value::Kind::null:
        return {};
      case Value::Kind::text:
        return content;
      case Value::Kind::integer:
        return to_integer(content).value();
      case Value::Kind::number:
        return to_number(content).value();
      case Value::Kind::boolean:
        return content == "true";
      case Value::Kind::list:
        return Value::list();
      case Value::Kind::map:
        return Value::map();
    }
    broken("a value has a known kind");
  }

  std::string_view take(std::size_t size) {
    ensure(size <= rest_.size(), "a message is whole");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view text() { return take(word()); }

  std::shared_ptr<const Source> source() {
    const Word index = word();
    if (index == sources_.size()) {
      sources_.push_back(std::make_shared<const Source>(
          Source{.name = std::string(text()), .folder = std::string(text())}));
    }
    return sources_.at(index);
  }

  std::string_view rest_;
  std::vector<std::shared_ptr<const Source>> sources_{nullptr};
};

}  // namespace

std::string encode_message(const Value& document) {
  Encoder body;
  body.value(document);
  Encoder framed;
  framed.text(body.bytes);
  return std::move(framed.bytes);
}

std::optional<Value> take_message(std::string& received) {
  if (received.size() < sizeof(Word)) return std::nullopt;
  Decoder decoder(received);
  const Word size = decoder.word();
  if (received.size() - sizeof(Word) < size) return std::nullopt;
  Value document = decoder.value();
  received.erase(0, sizeof(Word) + size);
  return document;
}

}  // namespace weft::tools
