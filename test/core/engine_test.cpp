#include "core/engine.hpp"

#include "test/support/testing.hpp"

namespace weft {
namespace {

struct Log : EventHandler {
  void on_event(Ticket ticket) override { seen.push_back(ticket.subject); }
  void on_end_of_instant() override { seen.push_back(-1); }
  std::vector<int> seen;
};

}  // namespace

TEST_CASE("events run by time, then in the order scheduled, and an instant ends before the next") {
  Engine engine;
  Log log;
  engine.schedule(2_us, log, {.subject = 4});
  for (const int subject : {1, 2, 3}) engine.schedule(Time(), log, {.subject = subject});
  engine.at_end_of_instant(log);
  engine.run();
  CHECK(log.seen == std::vector{1, 2, 3, -1, 4});
  CHECK(engine.now() == 2_us);
  CHECK(engine.events_run() == 4);
  CHECK_THROWS_AS(engine.schedule(1_us, log, {}), std::logic_error);
}

}  // namespace weft
