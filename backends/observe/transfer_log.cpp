#include "backends/observe/transfer_log.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "backends/replay/transfer_text.hpp"
#include "collectives/plan/algorithm.hpp"

namespace weft::backends {
namespace {

/// Sums over the groups of a family.
struct Merged {
  TransferSummary summary;
  double runs = 0;
  double seconds = 0;
  double seconds_alone = 0;
  Time longest;
  LinkId binding = no_link;
};

/// Family, operation, size, ranks, algorithm, protocol and channels.
using Key =
    std::tuple<int, std::string_view, Bytes, int, std::string_view, collectives::Protocol, int>;

collectives::Collective collective_of(const workload::Op& op) {
  if (const auto* call = std::get_if<workload::op::Communicate>(&op.action))
    return call->collective;
  return {collectives::Operation::sendrecv, transfer_size(op)};
}

TransferSummary summarise(const Key& key, const Merged& sum, const workload::Workload& workload) {
  const auto& [family, operation, size, ranks, algorithm, protocol, channels] = key;
  TransferSummary summary = sum.summary;
  summary.group = family < 0 ? "host" : workload.groups[family].title();
  summary.operation = operation;
  summary.size = size;
  summary.ranks = ranks;
  if (!algorithm.empty()) {
    summary.algorithm = algorithm;
    summary.protocol = to_string(protocol);
    summary.channels = channels;
  }
  summary.time = Time::from_seconds(sum.seconds / sum.runs);
  summary.time_alone = Time::from_seconds(sum.seconds_alone / sum.runs);
  return summary;
}

Bytes size_class(Bytes size) {
  constexpr Bytes largest{1'000'000'000'000'000'000};
  Bytes up_to{1000};
  while (up_to < std::min(size, largest)) up_to = 10 * up_to;
  return std::max(up_to, size);
}

Slowdown summarise(Bytes up_to, std::vector<double> slowdowns) {
  const auto flows = static_cast<double>(slowdowns.size());
  const auto at = [&](double share) {
    const auto place = slowdowns.begin() + std::llround(std::ceil(share * flows)) - 1;
    std::ranges::nth_element(slowdowns, place);
    return *place;
  };
  const double sum = std::accumulate(slowdowns.begin(), slowdowns.end(), 0.0);
  return {up_to, std::ssize(slowdowns), sum / flows, at(0.5), at(0.99), at(1)};
}

}  // namespace

TransferLog::TransferLog(const ReplayState& state, const workload::Workload& workload)
    : state_(state), workload_(workload), totals_(state.wiring.traffic.transfers.size()) {
  flows_.reserve(workload.flow_count);
}

void TransferLog::on_transfer_delivered(int rendezvous, Time now) {
  const Rendezvous& done = state_.rendezvous[rendezvous];
  const workload::Op* op = state_.parties[done.first_party].instruction->op;
  const Time taken = now - done.start;
  if (done.meeting < 0) {
    flows_.push_back({op, done.transfer, taken, now});
  } else if (done.transfer >= 0) {
    on_transfers_repeated({done.transfer, op, 1, taken, done.binding});
    totals_[done.transfer].seconds_queued += done.queued.seconds();
  }
}

void TransferLog::on_transfers_repeated(const Repeated& repeated) {
  Totals& totals = totals_[repeated.transfer];
  totals.op = repeated.op;
  totals.count += repeated.runs;
  totals.seconds += repeated.each.seconds() * static_cast<double>(repeated.runs);
  if (repeated.each <= totals.longest) return;
  totals.longest = repeated.each;
  totals.binding = repeated.binding;
}

void TransferLog::report_flows(Measures& result) const {
  result.flow_finish.resize(workload_.flow_count);
  result.contended = flows_.size() > 1;
  std::map<Bytes, std::vector<double>> slowdowns;  // by the power of ten that holds the size
  double seconds = 0;
  for (const auto& [op, transfer, taken, finish] : flows_) {
    const auto& flow = std::get<workload::op::Flow>(op->action);
    result.flow_finish[flow.id] = finish;
    const Time alone = state_.wiring.traffic.transfers[transfer].alone;
    slowdowns[size_class(flow.size)].push_back(alone > Time() ? taken / alone : 1);
    seconds += taken.seconds();
  }
  for (auto& [size, each] : slowdowns)
    result.slowdown_by_size.push_back(summarise(size, std::move(each)));
  if (!flows_.empty())
    result.mean_flow_time = Time::from_seconds(seconds / static_cast<double>(flows_.size()));
}

void TransferLog::report(const topology::Fabric& fabric, const Folding& folding,
                         Measures& result) const {
  report_flows(result);

  std::map<Key, Merged> merged;
  for (const Wiring::Meeting& meeting : state_.wiring.meetings) {
    for (TransferId id = meeting.transfers.first; id < meeting.transfers.end(); ++id) {
      const Totals& totals = totals_[id];
      if (totals.count == 0) continue;
      const Traffic::Transfer& transfer = state_.wiring.traffic.transfers[id];
      result.contended = result.contended || totals.longest > transfer.alone + 1_ns;
      const collectives::Choice& choice = transfer.choice;
      Merged& sum = merged[{meeting.family, meeting.messages ? "send" : transfer_kind(*totals.op),
                            transfer_size(*totals.op), meeting.ranks,
                            choice.algorithm != nullptr ? choice.algorithm->name() : "",
                            choice.protocol, choice.channels}];
      const double runs = static_cast<double>(totals.count) * meeting.copies;
      sum.summary.count = std::max(sum.summary.count, totals.count);
      sum.summary.first_rank = std::min(sum.summary.first_rank, state_.wiring.lowest_rank(meeting));
      sum.runs += runs;
      sum.seconds += totals.seconds * meeting.copies;
      sum.seconds_alone += transfer.alone.seconds() * runs;
      const Time mean = Time::from_seconds(totals.seconds / static_cast<double>(totals.count));
      if (mean > sum.summary.slowest.time) {
        const int example =
            folding.example_meeting(static_cast<int>(&meeting - state_.wiring.meetings.data()));
        sum.summary.slowest = {example, folding.own_transfer(example, id),
                               collective_of(*totals.op), mean,
                               mean.scaled(totals.seconds_queued / totals.seconds)};
      }
      if (totals.longest > sum.longest) {
        sum.longest = totals.longest;
        sum.binding = totals.binding;
      }
    }
  }

  for (const auto& [key, sum] : merged) {
    TransferSummary& summary = result.transfers.emplace_back(summarise(key, sum, workload_));
    if (sum.binding != no_link)
      summary.binding_link = fabric.link_name(folding.example_link(sum.binding));
  }
  std::ranges::stable_sort(result.transfers, std::greater(), [](const TransferSummary& summary) {
    return summary.time.seconds() * static_cast<double>(summary.count);
  });
}

}  // namespace weft::backends
