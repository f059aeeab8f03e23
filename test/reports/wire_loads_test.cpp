// The loads on the wires of a run's picture.

#include <fmt/core.h>

#include "api/command.hpp"
#include "reports/data.hpp"
#include "reports/diagram/diagram.hpp"
#include "test/support/testing.hpp"

namespace weft::reports {
namespace {

Value recorded_run(const std::string& cluster, const std::string& workload) {
  const test::TemporaryFolder folder;
  Value request = Value::map();
  request.set("scenario",
              folder.write("s.yaml", fmt::format("cluster: {}\nworkload: {}", cluster, workload)));
  request.set("report", folder.path("run.html"));
  api::Context context;
  return api::run(api::find_command("run"), request, context);
}

/// Bytes by the names of the boxes at the two ends. A place that is not drawn is "?".
std::map<std::string, double> bytes_between_boxes(const Value& document) {
  const Data page = Data(document)["details"]["page"];
  const Diagram diagram = draw_blueprint(page["blueprint"].value());
  const auto name = [&](Data place) {
    const int box = diagram.box_of_place(place.integer());
    return box < 0 ? "?" : diagram.boxes[box].name;
  };
  std::map<std::string, double> bytes;
  for (const Data& load : page["loads"].items())
    bytes[name(load["from"]) + ", " + name(load["to"])] +=
        std::round(load["bytes"].number_or_zero());
  return bytes;
}

std::string one_message(int gpus, int from, int to) {
  std::string programs;
  for (int rank = 0; rank < gpus; ++rank) {
    const std::string op = rank == from ? fmt::format("send: 1MB, to: {}", to)
                           : rank == to ? fmt::format("receive: 1MB, from: {}", from)
                                        : "compute: 1us";
    programs += fmt::format("{{ranks: {}, ops: [{{{}}}]}},", rank, op);
  }
  return "{kind: program, programs: [" + programs + "]}";
}

}  // namespace

TEST_CASE("a message loads the wires along its way, whether or not the run pools the switches") {
  // Two nodes to a leaf and two leaves to a pod. It goes from the last pod's to the second's.
  const std::string routing = GENERATE("adaptive", "ecmp");
  const auto bytes = bytes_between_boxes(recorded_run(
      "{preset: ideal, gpus: 12, fabric: {kind: fat_tree, radix: 4, routing: " + routing + "}}",
      one_message(12, 11, 4)));
  CHECK(bytes == std::map<std::string, double>{{"node10-11, leaf5", 1e6},
                                               {"leaf5, 2 spines", 1e6},
                                               {"2 spines, 3 cores", 2e6},
                                               {"leaf2, 2 spines", 1e6},
                                               {"node4-5, leaf2", 1e6}});
}

TEST_CASE("a message inside a node loads its NVLink") {
  using Loads = std::map<std::string, double>;
  CHECK(bytes_between_boxes(recorded_run("{preset: h100, gpus: 8}", one_message(8, 2, 5))) ==
        Loads{{"gpu2, nvswitch0", 1e6}, {"gpu5, nvswitch0", 1e6}});
  CHECK(bytes_between_boxes(recorded_run("{preset: h100, gpus: 16}", one_message(16, 10, 13))) ==
        Loads{{"node0-1, NVLink", 2e6}});
}

TEST_CASE("on every fabric, the loads between places add up to those of the tiers") {
  const std::string more =
      GENERATE("fabric: {kind: rail_optimized, ports_per_leaf: 2}",
               "fabric: {kind: rail_only, ports_per_leaf: 2}",
               "fabric: {kind: fat_tree, radix: 8, planes: 2}", "fabric: {kind: torus}",
               "fabric: {kind: dragonfly}",
               "fabric: {ports_per_leaf: 4}, sites: {count: 2, latency: 50us, bandwidth: 800Gb/s}");
  CAPTURE(more);
  const Value document = recorded_run("{preset: h100, gpus: 128, " + more + "}",
                                      "{kind: collective, op: alltoall, size: 64MB}");
  double expected = 0;
  for (const Data& tier : Data(document)["tiers"].items())
    expected += tier["name"].text() == "pcie" ? 0 : tier["bytes"].number_or_zero();
  double placed = 0;
  for (const Data& load : Data(document)["details"]["page"]["loads"].items())
    placed += load["from"].integer() < 0 ? 0 : load["bytes"].number_or_zero();
  CHECK(placed == Approx(expected));
}

}  // namespace weft::reports
