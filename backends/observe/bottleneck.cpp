#include "backends/observe/bottleneck.hpp"

#include <algorithm>

#include "backends/replay/transfer_text.hpp"

namespace weft::backends {
namespace {

/// The operation of a meeting's member that runs this transfer.
const workload::Op& op_running(const ReplayState& state, const Wiring::Meeting& meeting,
                               TransferId transfer) {
  for (const int rank : state.wiring.members_of(meeting)) {
    const std::vector<Code::Site>& sites = state.ranks[rank].code->sites;
    for (int site = 0; site < std::ssize(sites); ++site) {
      if (state.wiring.binding(rank, site).transfer == transfer) return *sites[site].op;
    }
  }
  broken("a transfer that ran has a site");
}

/// Groups that lie across more domains than their peers are the usual reason for a slow one.
void count_domains(const TalliedStep& step, const workload::GroupFamily& family,
                   Bottleneck& bottleneck) {
  bottleneck.fewest_domains = step.fabric.domains();
  std::vector<int> domains;
  for (const std::vector<int>& group : family.members) {
    domains.clear();
    for (const int rank : group) domains.push_back(step.fabric.domain_of(step.work.gpu_of(rank)));
    std::ranges::sort(domains);
    const auto count = static_cast<int>(std::ranges::unique(domains).begin() - domains.begin());
    bottleneck.fewest_domains = std::min(bottleneck.fewest_domains, count);
    if (std::ranges::count(group, bottleneck.rank) > 0) bottleneck.domains = count;
  }
}

void name_transfer(const TalliedStep& step, const PathTally::Link& held, Bottleneck& bottleneck) {
  const Wiring& wiring = step.state.wiring;
  const auto meeting = std::ranges::find_if(wiring.meetings, [&](const Wiring::Meeting& each) {
    return each.transfers.first <= held.transfer && held.transfer < each.transfers.end();
  });
  if (meeting == wiring.meetings.end()) {  // a flow, which is never folded
    if (held.id != no_link) bottleneck.link = step.fabric.link_name(held.id);
    return;
  }
  const Folding& folding = step.folding;
  const Wiring& whole = folding.whole();
  const Wiring::Meeting& example =
      whole.meetings[folding.example_meeting(static_cast<int>(meeting - wiring.meetings.begin()))];
  bottleneck.group =
      meeting->family < 0 ? "host" : step.work.workload.groups[meeting->family].title();
  bottleneck.operation = transfer_kind(op_running(step.state, *meeting, held.transfer));
  bottleneck.rank = whole.lowest_rank(example);
  if (held.id == no_link) return;
  if (meeting->family >= 0 && !meeting->messages)
    count_domains(step, step.work.workload.groups[meeting->family], bottleneck);
  const TransferId own = example.transfers.first + held.transfer - meeting->transfers.first;
  bottleneck.link = step.fabric.link_name(folding.link_crossed(own, held.id));
}

Bottleneck name_suspect(const TalliedStep& step, const PathTally::Suspect& suspect) {
  const Suspects::Cause& cause = step.suspects.cause(suspect.cause);
  Bottleneck named{.part = suspect.part,
                   .fault = cause.fault,
                   .cause = cause.fault ? topology::describe_effect(*cause.fault) : cause.oddity,
                   .excess = Time::from_seconds(suspect.excess)};
  if (cause.is_of_link) {
    named.link = step.fabric.link_name(step.folding.example_link(suspect.example));
  } else {
    named.gpu = step.state.wiring.ranks[suspect.example].gpu;
    named.gpu_name = step.fabric.gpu_name(*named.gpu);
  }
  return named;
}

}  // namespace

void report_critical_path(const TalliedStep& step, const PathTally& path, Measures& result) {
  result.critical_path = path.times;
  const auto largest =
      static_cast<workload::Part>(std::ranges::max_element(path.times) - path.times.begin());
  result.bottleneck = {.part = largest};
  if (const PathTally::Link& held = path.links[largest];
      held.transfer >= 0 && largest != workload::Part::compute)
    name_transfer(step, held, result.bottleneck);

  // One cause may be at work in several parts. It is named by the largest.
  auto charged = path.suspects;
  std::ranges::stable_sort(charged, std::greater(), &PathTally::Suspect::excess);
  std::vector<int> causes;
  for (const PathTally::Suspect& suspect : charged) {
    if (suspect.excess <= 0) continue;
    if (const auto known = std::ranges::find(causes, suspect.cause); known != causes.end()) {
      result.suspects[known - causes.begin()].excess += Time::from_seconds(suspect.excess);
      continue;
    }
    causes.push_back(suspect.cause);
    result.suspects.push_back(name_suspect(step, suspect));
  }
  std::ranges::stable_sort(result.suspects, std::greater(), &Bottleneck::excess);
}

}  // namespace weft::backends
