#include "core/engine.hpp"

#include <boost/heap/d_ary_heap.hpp>

#include "core/errors.hpp"

namespace weft {
namespace {

constexpr std::int64_t events_per_poll = 8192;

struct Event {
  std::int64_t at;
  std::uint64_t serial;
  EventHandler* handler;
  Ticket ticket;
};

struct RunsLater {
  bool operator()(const Event& a, const Event& b) const {
    return a.at != b.at ? a.at > b.at : a.serial > b.serial;
  }
};

}  // namespace

struct Engine::Queue {
  boost::heap::d_ary_heap<Event, boost::heap::arity<4>, boost::heap::compare<RunsLater>> heap;
};

Engine::Engine() : queue_(std::make_unique<Queue>()) {}
Engine::~Engine() = default;

void Engine::schedule(Time at, EventHandler& handler, Ticket ticket) {
  ensure(at >= now_, "no event is scheduled in the past");
  queue_->heap.push({at.picoseconds(), next_serial_++, &handler, ticket});
}

void Engine::run(const std::function<void()>& poll) {
  auto& heap = queue_->heap;
  while (!heap.empty() || !settling_.empty()) {
    if (!settling_.empty() && (heap.empty() || heap.top().at > now_.picoseconds())) {
      EventHandler* handler = settling_.back();
      settling_.pop_back();
      handler->on_end_of_instant();
      continue;
    }
    const Event event = heap.top();
    heap.pop();
    now_ = Time::from_picoseconds(event.at);
    event.handler->on_event(event.ticket);
    if (++events_run_ % events_per_poll == 0 && poll) poll();
  }
}

}  // namespace weft
