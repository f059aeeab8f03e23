#pragma once

#include <optional>
#include <span>

#include "backends/replay/symmetry.hpp"
#include "backends/replay/wiring.hpp"

namespace weft::backends {

/// A wiring, and the smaller one that replays to the same times: with one rank, meeting, fluid and
/// link for each class of interchangeable ones. Where there is no symmetry the two are the same.
class Folding {
 public:
  /// Leaves `whole` unfolded. It must outlive this.
  explicit Folding(const Wiring& whole) : whole_(&whole) {}
  Folding(const Wiring& whole, std::span<const Code> codes);
  /// From a sample, with the classes that came with it.
  Folding(const Wiring& sample, Symmetry symmetry, std::span<const Code> codes);

  [[nodiscard]] bool folded() const { return symmetry_.has_value(); }
  [[nodiscard]] const Wiring& whole() const { return *whole_; }
  [[nodiscard]] const Wiring& replayed() const { return folded() ? quotient_ : *whole_; }

  /// From a rank or link of the whole to the one that is replayed in its place, and back to one.
  [[nodiscard]] int replayed_rank(int rank) const {
    return folded() ? symmetry_->ranks.class_of[rank] : rank;
  }
  [[nodiscard]] LinkId replayed_link(LinkId link) const {
    return folded() ? symmetry_->links.class_of[link] : link;
  }
  [[nodiscard]] int replayed_meeting(int meeting) const {
    return folded() ? symmetry_->meetings.class_of[meeting] : meeting;
  }
  [[nodiscard]] int example_meeting(int replayed) const {
    return folded() ? symmetry_->meetings.first_member[replayed] : replayed;
  }
  [[nodiscard]] LinkId example_link(LinkId replayed) const {
    return folded() ? symmetry_->links.first_member[replayed] : replayed;
  }

  /// The transfer of the whole's meeting that is in the place of a replayed meeting's.
  [[nodiscard]] TransferId own_transfer(int meeting, TransferId transfer) const {
    return whole().meetings[meeting].transfers.first + transfer -
           replayed().meetings[replayed_meeting(meeting)].transfers.first;
  }
  /// Of the links that a replayed one stands for, one that a transfer of the whole crosses.
  [[nodiscard]] LinkId link_crossed(TransferId transfer, LinkId replayed) const;

 private:
  const Wiring* whole_;
  std::optional<Symmetry> symmetry_;
  Wiring quotient_;
};

}  // namespace weft::backends
