#pragma once

#include <span>
#include <vector>

#include "collectives/plan/operation.hpp"
#include "collectives/synthesis/symmetry.hpp"
namespace weft::collectives::synthesis {

/// What a chunk pays to take each way, so that cheap paths are those that keep the busiest link's
/// load low. A toll grows exponentially with the way's load, and is multiplied by a factor that
/// remembers whether it has been overloaded (the exponential method of multipliers).
///
/// Loads are the time that a way needs, for a collective of one byte. Ways that the rotations take
/// to each other have one load, which counts every image of what is added.
class Tolls {
 public:
  Tolls(const Network& network, std::span<const Rotation> rotations, Operation operation);

  [[nodiscard]] double of(Way way) const { return groups_[group_of_[way]].toll; }
  /// What a toll is beside those of a full network, when only this share of the load is on it.
  [[nodiscard]] double scale_at(double placed) const;
  [[nodiscard]] double busiest() const;
  /// The sum over all ways of toll times capacity.
  [[nodiscard]] double worth() const;

  /// Sets a chunk's share of the collective. The loads stay as they are.
  void set_chunk(double share);
  /// Sets the load that no way should exceed.
  void aim_at(double load);
  void add(std::span<const Way> path, int chunks);
  /// Raises the factors of the ways that are above the aim, and lowers those with room.
  void learn();

 private:
  struct Group {
    double capacity = 0;  // of all its ways
    double per_byte = 0;
    double load = 0;
    double factor = 1;
    double toll = 0;
  };

  void reprice(Group& group) const;

  std::vector<int> group_of_;  // by way
  std::vector<Group> groups_;
  double steepness_;
  double chunk_ = 0;
  double aim_ = 1;
};

}  // namespace weft::collectives::synthesis
