#include "core/yaml.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>
#include <vector>

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/null.h>
#include <yaml-cpp/parser.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft {
namespace {

constexpr std::size_t max_depth = 100;
/// Aliases of aliases grow exponentially, so a few lines could otherwise fill the memory.
constexpr std::size_t max_aliased_values = 2'000'000;

std::size_t count_values(const Value& value) {
  std::size_t count = 1;
  for (const Value& child : value.children()) count += count_values(child);
  return count;
}

/// Names what an editor does not show, if it is on the line of a syntax error or the one before.
std::string_view invisible_cause(std::string_view text, int error_line) {
  const std::vector<std::string_view> lines = split(text, '\n');
  for (const int line : {error_line, error_line - 1}) {
    if (line < 0 || line >= std::ssize(lines)) continue;
    if (lines[line].starts_with('\t')) return "; indent with spaces, not tabs";
    if (lines[line].find("\u00a0") != std::string_view::npos) {
      return "; replace the no-break spaces near here with plain ones";
    }
  }
  return "";
}

/// Builds a Value from the parser's events. yaml-cpp's own tree accepts duplicate keys silently.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const Source& source, bool has_lines)
      : source_(std::make_shared<const Source>(source)), has_lines_(has_lines) {}

  Value parse(std::string_view text) {
    std::istringstream stream{std::string(text)};
    root_.locate({.source = source_});
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      refuse(at(error.mark), fmt::format("not valid YAML: {}{}", error.msg,
                                         invisible_cause(text, error.mark.line)));
    }
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(std::move(Value().locate(at(mark))), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add(std::move(Value(text).locate(at(mark))), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(at(mark), "an alias refers to the value that holds it");
    charge(found->second);
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::list(), mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::map(), mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    Value key;                  // null until the next entry's key is read
    std::vector<Value> merged;  // from `<<: *anchor`
  };

  [[nodiscard]] Location at(const YAML::Mark& mark) const {
    return {.source = source_, .line = has_lines_ ? mark.line + 1 : 0};
  }

  [[noreturn]] static void refuse(const Location& where, std::string_view why) {
    throw InputError(fmt::format("{}: {}", where.describe(), why));
  }

  void charge(const Value& copied) {
    aliased_values_ += count_values(copied);
    if (aliased_values_ > max_aliased_values) {
      refuse(copied.location(),
             fmt::format("aliases expand to more than {} values", with_commas(max_aliased_values)));
    }
  }

  void open(Value value, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == max_depth) {
      refuse(at(mark), fmt::format("nested more than {} deep", max_depth));
    }
    open_.push_back({.value = std::move(value.locate(at(mark))), .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (const Value& defaults : done.merged) {
      if (!defaults.is_map()) refuse(defaults.location(), "'<<' merges only maps");
      for (const Value& entry : defaults.children()) {
        if (done.value.find(entry.key()) == nullptr) done.value.set(entry.key(), entry);
      }
    }
    add(std::move(done.value), done.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (value.kind() == Value::Kind::null) return;  // a stray `---`
      if (root_.kind() != Value::Kind::null) {
        refuse(value.location(), "a second document starts here; a file holds one");
      }
      root_ = std::move(value);
    } else if (open_.back().value.is_list()) {
      open_.back().value.push(std::move(value));
    } else {
      add_to_map(open_.back(), std::move(value));
    }
  }

  static void add_to_map(Open& map, Value value) {
    if (!map.key.is_scalar()) {
      if (!value.is_scalar()) refuse(value.location(), "a key must be a plain name");
      if (const Value* earlier = map.value.find(value.text())) {
        refuse(value.location(), fmt::format("duplicate key '{}', first given at {}", value.text(),
                                             earlier->location().describe()));
      }
      if (value.text() == "<<" && !map.merged.empty()) {
        refuse(value.location(), "duplicate key '<<'; merge several maps with <<: [*a, *b]");
      }
      map.key = std::move(value);
      return;
    }
    if (map.key.text() != "<<") {
      map.value.set(map.key.text(), std::move(value)).locate(map.key.location());
    } else if (value.is_list()) {
      map.merged.assign(value.children().begin(), value.children().end());
    } else {
      map.merged.push_back(std::move(value));
    }
    map.key = Value();
  }

  std::shared_ptr<const Source> source_;
  bool has_lines_;
  Value root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t aliased_values_ = 0;
};

bool fits_one_line(const Value& value) {
  std::size_t width = 0;
  for (const Value& child : value.children()) {
    if (!child.is_scalar()) return false;
    width += child.key().size() + child.text().size() + 4;
  }
  return width <= 100;
}

void emit(YAML::Emitter& out, const Value& value, int depth) {
  if (value.kind() == Value::Kind::null) {
    out << YAML::Null;
    return;
  }
  if (value.is_scalar()) {
    out << value.text();
    return;
  }
  if ((depth > 1 || value.children().empty()) && fits_one_line(value)) out << YAML::Flow;
  out << (value.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const Value& child : value.children()) {
    if (value.is_map()) out << YAML::Key << child.key() << YAML::Value;
    emit(out, child, depth + 1);
  }
  out << (value.is_map() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

Value parse_yaml(std::string_view text, const Source& source) {
  return TreeBuilder(source, true).parse(text);
}

Value read_yaml_file(const std::string& path) {
  return parse_yaml(read_text_file(path),
                    {.name = path, .folder = std::filesystem::path(path).parent_path().string()});
}

Value parse_yaml_option(std::string_view text, const std::string& option) {
  return TreeBuilder({.name = option}, false).parse(text);
}

std::string to_yaml(const Value& document) {
  YAML::Emitter out;
  emit(out, document, 0);
  ensure(out.good(), "a document can be written as YAML");
  return std::string(out.c_str()) + "\n";
}

}  // namespace weft
