// Slurm's topology.conf, in the form of the tree plugin (SwitchName) or the block plugin
// (BlockName). It says which nodes are near each other, and nothing of cables.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/formats.hpp"
#include "topology/import/hostlist.hpp"

namespace weft::topology {
namespace {

/// A switch or a block.
struct Entry {
  int line = 0;
  bool is_block = false;
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
};

std::vector<std::string> read_names(const Translation& in, int line, std::string_view list) {
  std::vector<std::string> names;
  try {
    names = expand_hostlist(list);
  } catch (const InputError& error) {
    in.fail(line, fmt::format("{}: {}", list, error.what()));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) in.fail(line, fmt::format("{} is listed twice", name));
  }
  return names;
}

Entry read_entry(const Translation& in, int line, std::string_view text) {
  const std::vector<std::string> keys{"SwitchName", "BlockName", "Nodes",
                                      "Switches",   "LinkSpeed", "BlockSizes"};
  Entry entry{.line = line};
  std::set<std::string> seen;
  for (const std::string_view word : words_of(text)) {
    const std::size_t equals = word.find('=');
    if (std::ranges::count(word, '=') != 1) {
      in.fail(line, fmt::format("expected KEY=VALUE, found '{}'", word));
    }
    const std::string key = lowercase(word.substr(0, equals));
    if (std::ranges::count(keys, key, lowercase) == 0) {
      in.fail(line, unknown_name("key", word.substr(0, equals), keys));
    }
    if (!seen.insert(key).second) in.fail(line, fmt::format("{} repeats a key", word));
    std::string value(word.substr(equals + 1));
    std::erase(value, '"');
    // LinkSpeed has no unit and BlockSizes guides the scheduler, so neither describes hardware.
    if (key == "switchname" || key == "blockname") entry.name = value;
    if (key == "nodes") entry.nodes = read_names(in, line, value);
    if (key == "switches") entry.switches = read_names(in, line, value);
  }
  entry.is_block = seen.contains("blockname");
  if (entry.name.empty() && seen != std::set<std::string>{"blocksizes"}) {
    in.fail(line, "a line needs a SwitchName or a BlockName");
  }
  if (entry.is_block && !entry.switches.empty()) in.fail(line, "a block holds Nodes, not Switches");
  return entry;
}

std::vector<Entry> read_entries(const Translation& in) {
  std::vector<Entry> entries;
  std::map<std::string, int> lines_by_name;
  std::int64_t links = 0;
  const std::vector<Line> lines = lines_of(in.text());
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const int number = line->number;
    const auto content = [&line] { return trim(line->text.substr(0, line->text.find('#'))); };
    std::string text(content());
    while (text.ends_with('\\') && line + 1 != lines.end()) {
      text.pop_back();
      ++line;
      text += content();
    }
    if (text.empty()) continue;
    Entry entry = read_entry(in, number, text);
    if (entry.name.empty()) continue;
    links += std::ssize(entry.nodes) + std::ssize(entry.switches);
    in.check_links(number, links);
    if (const auto [known, added] = lines_by_name.try_emplace(entry.name, number); !added) {
      in.fail(number, fmt::format("{} is already on line {}", entry.name, known->second));
    }
    if (!entries.empty() && entry.is_block != entries.front().is_block) {
      in.fail(number, "a file describes switches or blocks, not both");
    }
    entries.push_back(std::move(entry));
  }
  if (std::ranges::all_of(entries, [](const Entry& entry) { return entry.nodes.empty(); })) {
    in.fail(lines.back().number, "the file lists no Nodes");
  }
  return entries;
}

void translate_blocks(Translation& out, std::span<const Entry> blocks) {
  std::map<std::string_view, int> lines_by_node;
  for (const Entry& block : blocks) {
    for (const std::string& node : block.nodes) {
      if (const auto [known, added] = lines_by_node.try_emplace(node, block.line); !added) {
        out.fail(block.line,
                 fmt::format("{} is already in the block on line {}", node, known->second));
      }
    }
    if (block.nodes.empty()) continue;
    Value keys = Value::map();
    keys.set("nodes_per_domain", block.nodes.size());
    out.add_nodes(block.line, static_cast<int>(block.nodes.size()), std::move(keys));
  }
  out.lacks("the inside of each node, its NICs, the fabric between nodes");
  out.note("each block is taken to be one NVLink domain");
}

/// Cables a tree so that each switch has as much capacity above it as below.
class Tree {
 public:
  Tree(Translation& out, std::span<const Entry> entries) : out_(out), entries_(entries) {
    for (const Entry& entry : entries) {
      out.append(entry.line, "fabric.switches", entry.name);
      switches_[entry.name].entry = &entry;
    }
    for (const Entry& entry : entries) {
      for (const std::string& child : entry.switches) {
        if (!switches_.contains(child)) {
          out.fail(entry.line, fmt::format("no line has SwitchName={}", child));
        }
        ++switches_[child].parents;
      }
    }
  }

  /// Nodes are numbered as they first appear. One under several leaves deals its NICs among them.
  void connect_nodes() {
    std::vector<std::vector<const Entry*>> leaves_by_node;
    std::map<std::string_view, std::size_t> numbers;
    for (const Entry& entry : entries_) {
      for (const std::string& node : entry.nodes) {
        const auto [known, added] = numbers.try_emplace(node, numbers.size());
        if (added) leaves_by_node.emplace_back();
        leaves_by_node[known->second].push_back(&entry);
      }
    }
    const Field given = out_.given();
    const NodeKeys& keys = keys_of<NodeKeys>();
    const int nics = keys.nics_per_node.read(given, given[keys.gpus_per_node].value());
    out_.check_links(entries_.back().line, std::ssize(leaves_by_node) * nics);
    for (int node = 0; const auto& leaves : leaves_by_node) {
      out_.add_nodes(leaves.front()->line, 1);
      for (int i = 0; i < std::max<int>(nics, static_cast<int>(leaves.size())); ++i) {
        const Entry& leaf = *leaves[i % leaves.size()];
        out_.append(leaf.line, "fabric.links", link_entry(nic_name(node, i % nics), leaf.name));
        ++switches_[leaf.name].cables_below;
      }
      ++node;
    }
  }

  void connect_switches() {
    for (const Entry& entry : entries_) connect_below(switches_[entry.name], 0);
  }

 private:
  struct Switch {
    const Entry* entry = nullptr;
    int parents = 0;
    std::int64_t cables_below = 0;
    bool connected = false;
  };

  void connect_below(Switch& parent, int depth) {
    constexpr int most_tiers = 64;
    if (parent.connected) return;
    if (depth > most_tiers) {
      out_.fail(parent.entry->line, "the Switches form a loop; each lists only those below it");
    }
    for (const std::string& name : parent.entry->switches) {
      Switch& child = switches_[name];
      connect_below(child, depth + 1);
      const std::int64_t cables =
          std::max<std::int64_t>(1, divide_up<std::int64_t>(child.cables_below, child.parents));
      Value link = link_entry(name, parent.entry->name);
      link.set("cables", cables);
      out_.append(parent.entry->line, "fabric.links", std::move(link));
      parent.cables_below += cables;
    }
    parent.connected = true;
  }

  Translation& out_;
  std::span<const Entry> entries_;
  std::map<std::string_view, Switch> switches_;
};

bool is_slurm(std::span<const Line> lines) {
  return std::ranges::any_of(lines, [](const Line& line) {
    const std::string key = lowercase(trim(line.text.substr(0, line.text.find('='))));
    return key == "switchname" || key == "blockname";
  });
}

void translate_slurm(Translation& out) {
  const std::vector<Entry> entries = read_entries(out);
  if (entries.front().is_block) return translate_blocks(out, entries);
  out.set(entries.front().line, "fabric.kind", "graph");
  Tree tree(out, entries);
  tree.connect_nodes();
  tree.connect_switches();
  out.lacks("the inside of each node, its NICs, link rates and latency");
  out.note("it counts no cables, so each switch is given as many above it as it has below");
}

}  // namespace

const TopologyFormat slurm_format{"a Slurm topology.conf", is_slurm, translate_slurm};

}  // namespace weft::topology
