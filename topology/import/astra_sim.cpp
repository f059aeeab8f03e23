// The network file of ASTRA-sim's analytical backend: NPUs in a grid, wired along each dimension
// as a ring, a full mesh or a switch. An NPU forwards traffic and a GPU here does not, so each
// becomes a node of one GPU behind a router of its own.

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "topology/cluster.hpp"
#include "topology/import/formats.hpp"

namespace weft::topology {
namespace {

enum class Shape : std::uint8_t { ring, fully_connected, switched };
constexpr std::array<std::string_view, 3> shape_names{"Ring", "FullyConnected", "Switch"};

struct Dimension {
  int line = 0;
  Shape shape = Shape::ring;
  int size = 1;
  Rate bandwidth;
  Time latency;

  [[nodiscard]] int links_per_npu() const {
    if (shape == Shape::fully_connected) return size - 1;
    return std::min(size - 1, shape == Shape::ring ? 2 : 1);
  }
};

std::vector<Dimension> read_dimensions(const Translation& in, const Field& file) {
  file.allow_keys({"topology", "npus_count", "bandwidth", "latency"});
  const std::vector<Field> shapes = file["topology"].items();
  const auto column = [&](std::string_view key) {
    std::vector<Field> items = file[key].items();
    if (items.size() != shapes.size()) {
      file[key].fail(fmt::format("found {}, but topology has {}",
                                 counted(std::ssize(items), "value"),
                                 counted(std::ssize(shapes), "dimension")));
    }
    return items;
  };
  const auto sizes = column("npus_count");
  const auto bandwidths = column("bandwidth");
  const auto latencies = column("latency");
  std::vector<Dimension> dimensions;
  int npus = 1;
  std::int64_t link_ends = 2;  // for each NPU, counting the link to its router
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    dimensions.push_back({.line = shapes[i].value().location().line,
                          .shape = shapes[i].choice<Shape>(shape_names),
                          .size = sizes[i].integer(1, Cluster::max_gpus / npus),
                          .bandwidth = 1_GBps * bandwidths[i].number(1e-6, 1e6),
                          .latency = (1_ns).scaled(latencies[i].number(0, 1e9))});
    const Dimension& added = dimensions.back();
    npus *= added.size;
    link_ends += added.links_per_npu() * (added.shape == Shape::switched ? 2 : 1);
  }
  if (npus < 2) file["npus_count"].fail("a network needs at least 2 NPUs");
  in.check_links(file["npus_count"].value().location().line, npus * link_ends / 2);
  return dimensions;
}

std::string router(int npu) {
  return fmt::format("router{}", npu);
}

void connect(Translation& out, const Dimension& along, const std::string& from,
             const std::string& to) {
  Value link = link_entry(from, to, along.bandwidth);
  link.set("latency", to_exact_string(along.latency));
  out.append(along.line, "fabric.links", std::move(link));
}

/// Wires the NPUs `first`, `first + stride`, and so on.
void connect_row(Translation& out, const Dimension& along, int first, int stride,
                 const std::string& hub) {
  if (along.shape == Shape::switched) out.append(along.line, "fabric.switches", hub);
  const auto member = [&](int i) { return router(first + i % along.size * stride); };
  for (int i = 0; i < along.size; ++i) {
    if (along.shape == Shape::switched) {
      connect(out, along, member(i), hub);
    } else if (along.shape == Shape::ring && along.size > 2) {
      connect(out, along, member(i), member(i + 1));
    } else {
      for (int j = i + 1; j < along.size; ++j) connect(out, along, member(i), member(j));
    }
  }
}

bool is_astra_sim(std::span<const Line> lines) {
  const auto has_key = [lines](std::string_view key) {
    return std::ranges::any_of(lines,
                               [key](const Line& line) { return line.text.starts_with(key); });
  };
  return has_key("npus_count:") || (has_key("topology:") && !has_key("cluster:"));
}

void translate_astra_sim(Translation& out) {
  Value document = parse_yaml(out.text(), out.source());
  const std::vector<Dimension> dimensions = read_dimensions(out, Field(document));
  // The way from a GPU to its router is instant, and wide enough for all the router's links.
  Dimension inlet{.line = dimensions.front().line};
  int npus = 1;
  for (const Dimension& dimension : dimensions) {
    npus *= dimension.size;
    inlet.bandwidth = inlet.bandwidth + dimension.bandwidth * dimension.links_per_npu();
  }
  out.add_nodes(inlet.line, npus);
  for (const char* key : {"gpus_per_node", "nics_per_node", "nodes_per_domain"}) {
    out.set(inlet.line, key, 1);
  }
  for (const char* key : {"nic_bandwidth", "pcie_bandwidth"}) {
    out.set(inlet.line, key, to_exact_string(inlet.bandwidth));
  }
  out.set(inlet.line, "fabric.kind", "graph");
  for (int npu = 0; npu < npus; ++npu) {
    out.append(inlet.line, "fabric.switches", router(npu));
    connect(out, inlet, nic_name(npu, 0), router(npu));
  }
  int stride = 1;
  int rows = 0;
  for (const Dimension& dimension : dimensions) {
    for (int npu = 0; npu < npus && dimension.size > 1; ++npu) {
      if (npu / stride % dimension.size != 0) continue;
      connect_row(out, dimension, npu, stride, fmt::format("switch{}", rows));
      if (dimension.shape == Shape::switched) ++rows;
    }
    out.append(dimension.line, "fabric.dimensions", dimension.size);
    stride *= dimension.size;
  }
  out.lacks("the transport");
  out.note("GB/s is read as 10^9 bytes a second; ASTRA-sim's code of 2024 takes 2^30, 7% more");
}

}  // namespace

const TopologyFormat astra_sim_format{"an ASTRA-sim network", is_astra_sim, translate_astra_sim};

}  // namespace weft::topology
