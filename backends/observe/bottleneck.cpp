#include "backends/observe/bottleneck.hpp"

#include <algorithm>

#include "backends/replay/transfer_text.hpp"

namespace weft::backends {
namespace {

/// The operation of a meeting's member that runs this transfer.
const workload::Op& op_running(const ReplayState& state, const PathTally::Link& held) {
  for (const int rank : state.wiring.members_of(state.wiring.meetings[held.meeting])) {
    const std::vector<Code::Site>& sites = state.ranks[rank].code->sites;
    for (int site = 0; site < std::ssize(sites); ++site) {
      const Wiring::Binding& binding = state.wiring.binding(rank, site);
      if (binding.meeting == held.meeting && binding.transfer == held.transfer)
        return *sites[site].op;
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
  if (held.meeting < 0) {  // a flow, which is never folded
    bottleneck.operation = "flow";
    if (held.id != no_link) bottleneck.link = step.fabric.link_name(held.id);
    return;
  }
  const Wiring::Meeting& meeting = step.state.wiring.meetings[held.meeting];
  const Wiring& whole = step.folding.whole();
  const int example = step.folding.example_meeting(held.meeting);
  const auto* family = meeting.family < 0 ? nullptr : &step.work.workload.groups[meeting.family];
  bottleneck.group = family == nullptr ? "host" : family->title();
  bottleneck.operation = transfer_kind(op_running(step.state, held));
  bottleneck.rank = whole.lowest_rank(whole.meetings[example]);
  bottleneck.is_measured = held.transfer < 0;
  if (held.id == no_link) return;
  if (family != nullptr && !meeting.messages) count_domains(step, *family, bottleneck);
  const TransferId own = step.folding.own_transfer(example, held.transfer);
  bottleneck.link = step.fabric.link_name(step.folding.link_crossed(own, held.id));
}

Bottleneck name_suspect(const TalliedStep& step, const PathTally::Suspect& suspect) {
  const Suspects::Cause& cause = step.suspects.cause(suspect.cause);
  Bottleneck named{.part = suspect.part,
                   .fault = cause.fault,
                   .cause = cause.oddity,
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
      held.is_transfer() && largest != workload::Part::compute)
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
