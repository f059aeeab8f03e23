#include "core/engine.hpp"

#include <array>

#include <boost/heap/d_ary_heap.hpp>

#include "core/errors.hpp"
#include "core/pool.hpp"
#include "core/prefetch.hpp"

namespace weft::inline core {
namespace {

constexpr std::int64_t events_per_poll = 8192;

/// Events that were scheduled one after another for the same time and handler. Ranks in lockstep
/// make many, and a batch costs the heap no more than one.
struct Batch {
  EventHandler* handler = nullptr;
  std::size_t size = 0;
  std::array<Ticket, 8> tickets;
};

struct Due {
  std::int64_t at;
  std::uint64_t serial;
  int batch;
};

struct RunsLater {
  bool operator()(const Due& a, const Due& b) const {
    return a.at != b.at ? a.at > b.at : a.serial > b.serial;
  }
};

}  // namespace

struct Engine::Queue {
  boost::heap::d_ary_heap<Due, boost::heap::arity<4>, boost::heap::compare<RunsLater>> heap;
  Pool<Batch> batches;
  int newest = -1;  // while it can still grow
  Time newest_at;
};

Engine::Engine() : queue_(std::make_unique<Queue>()) {}
Engine::~Engine() = default;

void Engine::schedule(Time at, EventHandler& handler, Ticket ticket) {
  ensure(at >= now_, "no event is scheduled in the past");
  Queue& queue = *queue_;
  if (queue.newest < 0 || queue.newest_at != at ||
      queue.batches[queue.newest].handler != &handler) {
    queue.newest = queue.batches.acquire();
    queue.newest_at = at;
    queue.batches[queue.newest].handler = &handler;
    queue.batches[queue.newest].size = 0;
    queue.heap.push({at.picoseconds(), next_serial_++, queue.newest});
  }
  Batch& batch = queue.batches[queue.newest];
  batch.tickets[batch.size++] = ticket;
  if (batch.size == batch.tickets.size()) queue.newest = -1;
}

void Engine::run(const std::function<void()>& poll, Time until) {
  auto& heap = queue_->heap;
  while (!heap.empty() || !settling_.empty()) {
    if (!settling_.empty() && (heap.empty() || heap.top().at > now_.picoseconds())) {
      EventHandler* handler = settling_.back();
      settling_.pop_back();
      handler->on_end_of_instant();
      continue;
    }
    const Due due = heap.top();
    if (due.at > until.picoseconds()) return;
    heap.pop();
    now_ = Time::from_picoseconds(due.at);
    const Batch batch = queue_->batches[due.batch];
    queue_->batches.release(due.batch);
    if (due.batch == queue_->newest) queue_->newest = -1;
    if (!heap.empty()) prefetch(queue_->batches[heap.top().batch]);

    const std::span tickets(batch.tickets.data(), batch.size);
    batch.handler->expect(tickets);
    for (const Ticket ticket : tickets) {
      batch.handler->on_event(ticket);
      if (++events_run_ % events_per_poll == 0 && poll) poll();
    }
  }
}

}  // namespace weft::inline core
