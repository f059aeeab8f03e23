#include "backends/replay/fold.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace weft::backends {
namespace {

using Range = Traffic::Range;

template <class T>
Range range_from(std::size_t first, const std::vector<T>& items) {
  return {static_cast<int>(first), static_cast<int>(items.size() - first)};
}

std::vector<int> distinct(std::vector<int> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

class QuotientBuilder {
 public:
  QuotientBuilder(const Wiring& whole, const Symmetry& symmetry)
      : whole_(whole), symmetry_(symmetry) {}

  Wiring build(std::span<const Code> codes) {
    for (const LinkId link : symmetry_.links.first_member) {
      out_.traffic.capacities.push_back(whole_.traffic.capacities[link]);
      out_.traffic.kinds.push_back(whole_.traffic.kinds[link]);
    }
    out_.jobs = whole_.jobs;
    out_.gpu_faults = whole_.gpu_faults;
    for (int id = 0; id < symmetry_.meetings.classes(); ++id) add_meeting(id);
    for (const int rank : symmetry_.ranks.first_member) {
      add_rank(rank, codes[whole_.ranks[rank].program]);
    }
    return std::move(out_);
  }

 private:
  void add_rank(int original, const Code& code) {
    Wiring::Rank rank = whole_.ranks[original];
    rank.first_binding = static_cast<int>(out_.bindings.size());
    out_.ranks.push_back(rank);
    for (int site = 0; site < std::ssize(code.sites); ++site) {
      Wiring::Binding binding = whole_.binding(original, site);
      const int first_transfer = whole_.meetings[binding.meeting].transfers.first;
      binding.meeting = symmetry_.meetings.class_of[binding.meeting];
      if (binding.transfer >= 0) {
        binding.transfer += out_.meetings[binding.meeting].transfers.first - first_transfer;
      }
      out_.bindings.push_back(binding);
    }
  }

  void add_meeting(int id) {
    const Wiring::Meeting& example = whole_.meetings[symmetry_.meetings.first_member[id]];
    std::vector<int> members;
    for (const int rank : whole_.members_of(example)) {
      members.push_back(symmetry_.ranks.class_of[rank]);
    }
    // A message keeps both its ends, even if one rank now plays both.
    if (!example.messages) members = distinct(members);

    Wiring::Meeting meeting = example;
    meeting.copies = symmetry_.meetings.size[id];
    meeting.connections = symmetry_.meetings.class_of[example.connections];
    meeting.members = {static_cast<int>(out_.members.size()), static_cast<int>(members.size())};
    out_.members.insert(out_.members.end(), members.begin(), members.end());
    meeting.transfers.first = static_cast<int>(out_.traffic.transfers.size());
    for (TransferId transfer = example.transfers.first; transfer < example.transfers.end();
         ++transfer) {
      add_transfer(transfer);
    }
    out_.meetings.push_back(meeting);
  }

  void add_transfer(TransferId id) {
    const std::size_t first_phase = out_.traffic.phases.size();
    for (Traffic::Phase phase : whole_.traffic.phases_of(id)) {
      if (phase.alone.link != no_link)
        phase.alone.link = symmetry_.links.class_of[phase.alone.link];
      phase.fluids = fold_fluids(phase.fluids);
      out_.traffic.phases.push_back(phase);
    }
    Traffic::Transfer transfer = whole_.traffic.transfers[id];
    transfer.phases = range_from(first_phase, out_.traffic.phases);
    out_.traffic.transfers.push_back(transfer);
  }

  Range fold_fluids(Range fluids) {
    if (fluids.count == 0) return {};
    const auto [known, added] = folded_fluids_.try_emplace(fluids.first);
    if (!added) return known->second;
    const auto classes = symmetry_.fluids.class_of.begin();
    const std::size_t first = out_.traffic.fluids.size();
    for (const int id : distinct({classes + fluids.first, classes + fluids.end()})) add_fluid(id);
    return known->second = range_from(first, out_.traffic.fluids);
  }

  /// The class's fluids spread their weight evenly over each class of links. Folding multiplies
  /// weights, never rates.
  void add_fluid(int id) {
    std::map<LinkId, double> weights;
    for (const LinkUse& use : whole_.traffic.uses_of(symmetry_.fluids.first_member[id])) {
      weights[symmetry_.links.class_of[use.link]] += use.weight;
    }
    const std::size_t first = out_.traffic.uses.size();
    for (const auto& [link, weight] : weights) {
      out_.traffic.uses.push_back(
          {link, weight * symmetry_.fluids.size[id] / symmetry_.links.size[link]});
    }
    out_.traffic.fluids.push_back(range_from(first, out_.traffic.uses));
  }

  const Wiring& whole_;
  const Symmetry& symmetry_;
  Wiring out_;
  std::map<int, Range> folded_fluids_;  // by the first fluid in the whole
};

}  // namespace

Folding::Folding(const Wiring& whole, std::span<const Code> codes)
    : whole_(&whole), symmetry_(find_symmetry(whole, codes)) {
  if (symmetry_) quotient_ = QuotientBuilder(whole, *symmetry_).build(codes);
}

/// The quotient is a wiring like any other, so it can be folded again.
Folding::Folding(const Wiring& sample, Symmetry symmetry, std::span<const Code> codes)
    : whole_(&sample), quotient_(QuotientBuilder(sample, symmetry).build(codes)) {
  if (const std::optional<Symmetry> further = find_symmetry(quotient_, codes)) {
    quotient_ = QuotientBuilder(quotient_, *further).build(codes);
    merge_classes(symmetry.ranks, further->ranks);
    merge_classes(symmetry.meetings, further->meetings);
    merge_classes(symmetry.links, further->links);
    for (int id = 0; Wiring::Meeting & meeting : quotient_.meetings)
      meeting.copies = symmetry.meetings.size[id++];
  }
  symmetry.fluids = {};
  symmetry_ = std::move(symmetry);
}

LinkId Folding::link_crossed(TransferId transfer, LinkId replayed) const {
  if (!folded()) return replayed;
  for (const Traffic::Phase& phase : whole_->traffic.phases_of(transfer)) {
    for (const LinkUse& use : whole_->traffic.uses_of(phase)) {
      if (replayed_link(use.link) == replayed) return use.link;
    }
  }
  broken("a transfer crosses a link of the class that bound it");
}

}  // namespace weft::backends
