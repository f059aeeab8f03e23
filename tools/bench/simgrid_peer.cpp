// Runs a benchmark's work on SimGrid, and prints the simulated seconds and the messages sent.
//
//   simgrid_peer PLATFORM.xml ring BYTES     a ring all-reduce over all hosts, step by step
//   simgrid_peer PLATFORM.xml flows FILE     rows of src,dst,bytes,start_s in order of start

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include <simgrid/s4u.hpp>

namespace s4u = simgrid::s4u;

namespace {

s4u::Host* host(std::size_t index) {
  return s4u::Host::by_name("host" + std::to_string(index));
}

void start_ring(std::size_t ranks, std::uint64_t bytes, long& messages) {
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    s4u::Actor::create("rank", host(rank), [=, &messages] {
      s4u::Mailbox* inbox = s4u::Mailbox::by_name(std::to_string(rank));
      s4u::Mailbox* next = s4u::Mailbox::by_name(std::to_string((rank + 1) % ranks));
      for (std::size_t step = 0; step < 2 * (ranks - 1); ++step) {
        const s4u::CommPtr sent = next->put_async(&messages, bytes / ranks);
        ++*inbox->get<long>();
        sent->wait();
      }
    });
  }
}

void start_flows(const std::string& path, long& messages) {
  s4u::Actor::create("source", host(0), [path, &messages] {
    std::ifstream file(path);
    std::string header;
    std::getline(file, header);
    std::size_t from = 0;
    std::size_t to = 0;
    std::uint64_t bytes = 0;
    double start = 0;
    for (char comma = 0; file >> from >> comma >> to >> comma >> bytes >> comma >> start;) {
      s4u::this_actor::sleep_until(start);
      s4u::Actor::create("flow", host(from), [=, &messages] {
        s4u::Comm::sendto(host(from), host(to), bytes);
        ++messages;
      });
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const s4u::Engine engine(&argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) {
    std::fputs("usage: simgrid_peer PLATFORM.xml ring BYTES | flows FILE\n", stderr);
    return 2;
  }
  engine.load_platform(words[0]);
  long messages = 0;
  if (words[1] == "ring") {
    start_ring(engine.get_host_count(), std::stoull(words[2]), messages);
  } else {
    start_flows(words[2], messages);
  }
  engine.run();
  std::printf("%.12f %ld\n", s4u::Engine::get_clock(), messages);
}
