#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <unordered_map>

#include "core/units.hpp"

namespace weft::simulation {

/// The key/value cache of one attention rank. Requests take room of their own, and share pieces of
/// prefixes. A piece that nobody uses stays until its room is needed, and the longest idle goes
/// first.
class Cache {
 public:
  using Prefix = std::span<const std::int64_t>;

  /// An idle piece also keeps the windows and states that a request has as its own.
  Cache(Bytes capacity, Bytes piece, Bytes idle_piece)
      : capacity_(capacity), piece_(piece), idle_piece_(idle_piece) {}

  /// With the room of idle pieces.
  [[nodiscard]] Bytes free() const { return capacity_ - used_; }
  [[nodiscard]] double use() const { return used_ / capacity_; }
  [[nodiscard]] double peak_use() const { return peak_ / capacity_; }

  /// No more than is free.
  void take(Bytes size);
  void give_back(Bytes size) { used_ -= size; }

  /// Room is used again in the order in which it was given back. So what is given back now starts
  /// to be overwritten when taken() has grown by free().
  [[nodiscard]] double taken() const { return taken_; }

  /// How many of its first pieces are here, and filled.
  [[nodiscard]] int match(Prefix prefix) const;
  /// What pin() would take from the free room.
  [[nodiscard]] Bytes room_to_pin(Prefix prefix) const;
  /// Makes room for the pieces that are absent.
  void pin(Prefix prefix);
  /// They are pinned, and any later step will find their tokens.
  void fill(Prefix pieces);
  void unpin(Prefix prefix);

 private:
  struct Piece {
    int users = 0;
    bool is_filled = false;
    std::list<std::int64_t>::iterator place;  // in `idle_`, if it has no users
  };

  void evict();

  Bytes capacity_;
  Bytes piece_;
  Bytes idle_piece_;
  Bytes used_;
  Bytes peak_;
  double taken_ = 0;
  std::unordered_map<std::int64_t, Piece> pieces_;
  std::list<std::int64_t> idle_;
};

}  // namespace weft::simulation
