#pragma once

// Schedules for tests, and their files.

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "test/collectives/slice_oracle.hpp"

namespace weft::test {

struct Sends {
  std::string op;
  int ranks = 0;
  int chunks = 0;
  std::vector<Send> sends;
};

inline Sends in_step_order(Sends schedule) {
  std::ranges::stable_sort(schedule.sends, {}, &Send::step);
  return schedule;
}

/// A random tree from each rank. An all-reduce first runs them backwards.
inline Sends random_forest(const std::string& op, int ranks, unsigned seed) {
  std::mt19937 random(seed);
  Sends forest{op, ranks, ranks, {}};
  for (int root = 0; root < ranks; ++root) {
    std::vector<int> order(ranks);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[0], order[root]);
    std::vector<int> depth(ranks);
    for (int i = 1; i < ranks; ++i) {
      std::swap(order[i], order[i + random() % (ranks - i)]);
      const int parent = order[random() % i];
      const int step = (depth[order[i]] = depth[parent] + 1);
      forest.sends.push_back({ranks + step, parent, order[i], root});
      if (op == "all_reduce") forest.sends.push_back({ranks - step, order[i], parent, root, true});
    }
  }
  return in_step_order(forest);
}

inline std::string as_list(const Sends& schedule) {
  std::string text = fmt::format("op: {}\nranks: {}\nchunks: {}\ntransfers:\n", schedule.op,
                                 schedule.ranks, schedule.chunks);
  for (const Send& send : schedule.sends) {
    text += fmt::format("- {{step: {}, from: {}, to: {}, chunk: {}, reduce: {}}}\n", send.step,
                        send.from, send.to, send.chunk, send.reduce);
  }
  return text;
}

inline std::string msccl_step(std::size_t number, const std::string& type, int chunk,
                              int awaited_block = -1, int awaited_step = -1) {
  return fmt::format(
      "<step s='{0}' type='{1}' srcbuf='o' srcoff='{2}' dstbuf='o' dstoff='{2}' cnt='1' "
      "depid='{3}' deps='{4}'/>\n",
      number, type, chunk, awaited_block, awaited_step);
}

/// An all-gather of one chunk for each rank. Thread block p sends to rank p, and ranks + p receives
/// from it.
inline std::string as_msccl(const Sends& gather, const std::string& attributes = "") {
  const int n = gather.ranks;
  std::map<std::pair<int, int>, std::vector<std::string>> steps;  // by rank and block
  std::map<std::pair<int, int>, std::pair<int, int>> received;    // by rank and chunk
  for (const Send& send : gather.sends) {
    const auto [block, step] = received.try_emplace({send.from, send.chunk}, -1, -1).first->second;
    auto& sending = steps[{send.from, send.to}];
    sending.push_back(msccl_step(sending.size(), "s", send.chunk, block, step));
    auto& receiving = steps[{send.to, n + send.from}];
    received[{send.to, send.chunk}] = {n + send.from, static_cast<int>(receiving.size())};
    receiving.push_back(msccl_step(receiving.size(), "r", send.chunk));
  }
  std::string text = fmt::format(
      "<algo proto='Simple' coll='allgather' inplace='1' ngpus='{0}' nchunksperloop='{0}' {1}>", n,
      attributes);
  for (int rank = 0; rank < n; ++rank) {
    text += fmt::format("<gpu id='{}'>", rank);
    for (int block = 0; block < 2 * n; ++block) {
      const int peer = steps[{rank, block}].empty() ? -1 : block % n;
      text += fmt::format("<tb id='{}' send='{}' recv='{}' chan='0'>", block, block < n ? peer : -1,
                          block < n ? -1 : peer);
      for (const std::string& step : steps[{rank, block}]) text += step;
      text += "</tb>";
    }
    text += "</gpu>";
  }
  return text + "</algo>";
}

}  // namespace weft::test
