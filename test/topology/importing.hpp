#pragma once

#include <string>
#include <vector>

#include "core/text.hpp"
#include "test/support/testing.hpp"
#include "topology/cluster.hpp"
#include "topology/import/import.hpp"

namespace weft::test {

/// A foreign file named "in", translated and then read as a cluster.
struct Imported {
  explicit Imported(const std::string& text, const std::string& given = "{}")
      : section(yaml(given)) {
    REQUIRE(topology::is_foreign_topology(text));
    warnings = join(topology::import_topology(text, "in", Field(section)), "\n");
    cluster = topology::read_cluster(Field(section));
  }

  /// The links under a key, each as "FROM TO [RATE] [xCABLES]".
  static std::vector<std::string> links(const Value& list) {
    std::vector<std::string> lines;
    for (const Value& link : list.children()) {
      std::string line = link.find("from")->text() + " " + link.find("to")->text();
      if (const Value* rate = link.find("bandwidth"))
        line += " " + to_string(parse_rate(rate->text()));
      if (const Value* cables = link.find("cables"); cables != nullptr && cables->text() != "1") {
        line += " x" + cables->text();
      }
      lines.push_back(line);
    }
    return lines;
  }
  [[nodiscard]] std::vector<std::string> node_links() const {
    return links(*section.find("node_links"));
  }
  [[nodiscard]] std::vector<std::string> fabric_links() const {
    return links(*section.find("fabric")->find("links"));
  }

  Value section;
  std::string warnings;
  topology::Cluster cluster;
};

/// `text` with the first `old` replaced.
inline std::string edited(std::string text, const std::string& old, const std::string& fresh) {
  REQUIRE(text.find(old) != std::string::npos);
  return text.replace(text.find(old), old.size(), fresh);
}

}  // namespace weft::test
