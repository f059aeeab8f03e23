#include <algorithm>
#include <ranges>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "collectives/files/msccl.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::collectives::msccl {
namespace {

void check_size(const Program& program) {
  std::int64_t moved = 0;
  for (const std::vector<ThreadBlock>& gpu : program.gpus) {
    for (const ThreadBlock& block : gpu) {
      for (const Step& step : block.steps) moved += step.count;
    }
  }
  if (moved <= TransferList::most_moves) return;
  throw InputError(fmt::format("{}: its steps move {}; the limit is {}", program.path,
                               counted(moved, "chunk"), with_commas(TransferList::most_moves)));
}

Via split_via(std::string_view text) {
  Via via;
  for (const auto name : std::views::split(text, via_separator))
    via.emplace_back(trim({name.begin(), name.end()}));
  return via;
}

class Reader {
 public:
  explicit Reader(const std::string& path)
      : path_(path), text_(as_plain_text(read_text_file(path))), lines_(text_) {}

  Program read() {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed) {
      throw InputError(fmt::format("{}:{}: this is not whole XML: {}", path_,
                                   lines_.line_at(parsed.offset), lowercase(parsed.description())));
    }
    const pugi::xml_node algo = document.document_element();
    if (std::string_view(algo.name()) != "algo")
      fail(algo, "an MSCCL algorithm begins with <algo>");
    Program program{.path = path_,
                    .operation = operation(algo),
                    .protocol = static_cast<Protocol>(one_of(algo, "proto", protocol_names)),
                    .chunks = integer(algo, "nchunksperloop", 1, TransferList::most_chunks),
                    .in_place = integer(algo, "inplace", 0, 1) == 1};
    program.min_size = size(algo, "minBytes");
    if (const Bytes most = size(algo, "maxBytes"); most > Bytes()) {
      if (most < program.min_size) fail(algo, "maxBytes is below minBytes");
      program.max_size = most;
    }
    ranks_ = integer(algo, "ngpus", 2, TransferList::most_ranks);
    if (program.chunks > most_input_chunks / ranks_) {
      fail(algo, fmt::format("ngpus x nchunksperloop must be at most {}", most_input_chunks));
    }
    const bool whole = program.operation == Operation::all_reduce || has_root(program.operation);
    if (!whole && program.chunks % ranks_ != 0)
      fail(algo, "nchunksperloop must be a multiple of ngpus");

    const std::vector<pugi::xml_node> gpus = numbered(algo, "gpu", "id");
    if (std::ssize(gpus) != ranks_) {
      fail(algo, fmt::format("ngpus is {}, but the file describes {}", ranks_, gpus.size()));
    }
    for (int rank = 0; rank < ranks_; ++rank) program.gpus.push_back(read_gpu(gpus[rank], rank));
    check_size(program);
    return program;
  }

 private:
  [[noreturn]] void fail(pugi::xml_node node, std::string_view why) const {
    throw InputError(fmt::format("{}:{}: <{}>: {}", path_, lines_.line_at(node.offset_debug()),
                                 node.name(), why));
  }

  [[nodiscard]] std::string_view text(pugi::xml_node node, const char* key) const {
    if (node.attribute(key).empty()) fail(node, fmt::format("'{}' is missing", key));
    return trim(node.attribute(key).value());
  }

  [[nodiscard]] int integer(pugi::xml_node node, const char* key, int least, int most) const {
    const std::optional<std::int64_t> value = to_integer(text(node, key));
    if (!value || *value < least || *value > most) {
      fail(node, fmt::format("{} must be a whole number from {} to {}, not '{}'", key, least, most,
                             text(node, key)));
    }
    return static_cast<int>(*value);
  }

  /// Zero, which sets no limit, if it is absent.
  [[nodiscard]] Bytes size(pugi::xml_node node, const char* key) const {
    if (node.attribute(key).empty()) return {};
    const std::optional<std::int64_t> value = to_integer(text(node, key));
    if (!value || *value < 0) {
      fail(node, fmt::format("{} must be a whole number from 0, not '{}'", key, text(node, key)));
    }
    return Bytes(*value);
  }

  [[nodiscard]] Operation operation(pugi::xml_node algo) const {
    // Azure's runtime spells this one differently.
    if (lowercase(text(algo, "coll")) == "reducescatter") return Operation::reduce_scatter;
    return static_cast<Operation>(one_of(algo, "coll", collective_names));
  }

  template <class Items, class Name = std::identity>
  [[nodiscard]] std::size_t one_of(pugi::xml_node node, const char* key, const Items& items,
                                   Name name = {}) const {
    const std::string word = lowercase(text(node, key));
    std::vector<std::string> valid;
    for (const auto& item : items) {
      if (std::invoke(name, item) == word) return valid.size();
      valid.emplace_back(std::invoke(name, item));
    }
    fail(node, unknown_name(key, word, valid));
  }

  /// The children in the order of their numbers, which run from 0 without a gap.
  [[nodiscard]] std::vector<pugi::xml_node> numbered(pugi::xml_node parent, const char* name,
                                                     const char* key) const {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() != pugi::node_element) continue;
      if (std::string_view(child.name()) != name) fail(child, fmt::format("expected <{}>", name));
      found.push_back(child);
    }
    std::vector<pugi::xml_node> ordered(found.size());
    for (const pugi::xml_node child : found) {
      pugi::xml_node& slot = ordered[integer(child, key, 0, static_cast<int>(found.size()) - 1)];
      if (!slot.empty()) fail(child, fmt::format("{} {} is used twice", key, text(child, key)));
      slot = child;
    }
    return ordered;
  }

  [[nodiscard]] Place read_place(pugi::xml_node node, const char* buffer,
                                 const char* offset) const {
    return {static_cast<Buffer>(one_of(node, buffer, buffer_names)),
            integer(node, offset, 0, TransferList::most_chunks)};
  }

  [[nodiscard]] Step read_step(pugi::xml_node node, const ThreadBlock& block, int blocks) const {
    Step step{.action = actions.at(one_of(node, "type", actions, &Action::name)),
              .awaited_block = integer(node, "depid", -1, blocks - 1),
              .line = lines_.line_at(node.offset_debug())};
    const Action& action = step.action;
    if (step.awaited_block >= 0) step.awaited_step = integer(node, "deps", 0, 1 << 30);
    if (action.sends && block.send_peer < 0) fail(node, "it sends, but its <tb> has send=-1");
    if (action.receives && block.receive_peer < 0)
      fail(node, "it receives, but its <tb> has recv=-1");
    // A place that the step does not use often has the offset -1.
    if (action.reads_source) step.source = read_place(node, "srcbuf", "srcoff");
    if (action.stores) step.destination = read_place(node, "dstbuf", "dstoff");
    if (action.sends || action.stores)
      step.count = integer(node, "cnt", 1, TransferList::most_chunks);
    return step;
  }

  [[nodiscard]] std::vector<ThreadBlock> read_gpu(pugi::xml_node gpu, int rank) const {
    const std::vector<pugi::xml_node> nodes = numbered(gpu, "tb", "id");
    std::vector<ThreadBlock> blocks;
    for (const pugi::xml_node node : nodes) {
      ThreadBlock block{.send_peer = integer(node, "send", -1, ranks_ - 1),
                        .receive_peer = integer(node, "recv", -1, ranks_ - 1),
                        .channel = integer(node, "chan", 0, 1 << 16)};
      if (block.send_peer == rank || block.receive_peer == rank)
        fail(node, "a GPU cannot be its own peer");
      block.via = split_via(node.attribute("via").value());
      if (!block.via.empty() && block.send_peer < 0) fail(node, "it has a via, but sends nothing");
      for (const pugi::xml_node step : numbered(node, "step", "s")) {
        block.steps.push_back(read_step(step, block, static_cast<int>(nodes.size())));
      }
      blocks.push_back(std::move(block));
    }
    return blocks;
  }

  std::string path_;
  std::string text_;
  LineIndex lines_;
  int ranks_ = 0;
};

}  // namespace

Program read_program(const std::string& path) {
  return Reader(path).read();
}

}  // namespace weft::collectives::msccl
