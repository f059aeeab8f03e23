#pragma once

#include <map>
#include <vector>

#include "collectives/plan/algorithm.hpp"

namespace weft::test {

/// What a plan's message form puts on each link, over all its channels.
inline std::map<LinkId, double> bytes_by_messages(const collectives::Algorithm& algorithm,
                                                  const collectives::Call& call) {
  std::map<LinkId, double> bytes;
  topology::Route route;
  for (int channel = 0; channel < call.channels; ++channel) {
    const collectives::Schedule schedule = algorithm.schedule(call, channel);
    for (int step = 0; step < schedule.steps; ++step) {
      std::vector<collectives::Message> messages;
      schedule.generate(step, messages);
      for (const collectives::Message& message : messages) {
        route.clear();
        call.team.route(message.hop, channel, route);
        for (const LinkUse& use : route.uses)
          bytes[use.link] += use.weight * chunk_bytes(call, schedule, message.chunk);
      }
    }
  }
  return bytes;
}

}  // namespace weft::test
