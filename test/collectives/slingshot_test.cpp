#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {

TEST_CASE("on Slingshot a message beyond the eager limit pays a rendezvous at each network hop") {
  const auto added = [](const Algorithm& algorithm, Operation operation, Bytes size) {
    const auto with = [&](const char* rendezvous) {
      test::Bench bench(
          "{preset: gh200, gpus: 16}",
          fmt::format("{{profile: {{slingshot: {{eager_limit: 4KiB, rendezvous: {}}}}}}}",
                      rendezvous));
      return bench.planner.plan(bench.world, {operation, size}, {&algorithm, Protocol::ll, 1})
          .time_alone();
    };
    return (with("110us") - with("100us")) / 1_us;
  };
  // LL doubles the bytes, so 2 KiB just go unasked. A tree on four nodes is two hops deep, each
  // way.
  CHECK(added(algorithms::tree(), Operation::all_reduce, 2_KiB) == 0);
  CHECK(added(algorithms::tree(), Operation::all_reduce, 4_KiB) == Approx(4 * 10));
  // A ring's message is a sixteenth of the buffer, and a quarter of its 15 steps cross the network.
  CHECK(added(algorithms::ring(), Operation::all_gather, 32_KiB) == 0);
  CHECK(added(algorithms::ring(), Operation::all_gather, 64_KiB) == Approx(15 / 4.0 * 10));
  // A broadcast enters three more nodes, and sends are all posted at once.
  CHECK(added(algorithms::ring(), Operation::broadcast, 64_KiB) == Approx(3 * 10));
  CHECK(added(algorithms::direct(), Operation::sendrecv, 64_KiB) == Approx(10));
}

}  // namespace weft::collectives
