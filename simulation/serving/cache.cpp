#include "simulation/serving/cache.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace weft::simulation {

void Cache::take(Bytes size) {
  used_ += size;
  taken_ += size.real();
  ensure(used_ <= capacity_, "a cache is never overfull");
  peak_ = std::max(peak_, used_);
  evict();
}

void Cache::evict() {
  while (!idle_.empty() && idle_piece_ * std::ssize(idle_) > free()) {
    pieces_.erase(idle_.front());
    idle_.pop_front();
  }
}

int Cache::match(Prefix prefix) const {
  const auto absent = [this](std::int64_t id) {
    const auto found = pieces_.find(id);
    return found == pieces_.end() || !found->second.is_filled;
  };
  return static_cast<int>(std::ranges::find_if(prefix, absent) - prefix.begin());
}

Bytes Cache::room_to_pin(Prefix prefix) const {
  return piece_ * std::ranges::count_if(prefix, [this](std::int64_t id) {
           const auto found = pieces_.find(id);
           return found == pieces_.end() || found->second.users == 0;
         });
}

void Cache::pin(Prefix prefix) {
  Bytes room;
  for (const std::int64_t id : prefix) {
    const auto [entry, is_new] = pieces_.try_emplace(id);
    if (entry->second.users++ > 0) continue;
    if (!is_new) idle_.erase(entry->second.place);
    room += piece_;
  }
  take(room);
}

void Cache::fill(Prefix pieces) {
  for (const std::int64_t id : pieces) pieces_.at(id).is_filled = true;
}

void Cache::unpin(Prefix prefix) {
  // A later piece is of no use without those before it, so it goes first.
  for (auto i = std::ssize(prefix) - 1; i >= 0; --i) {
    Piece& piece = pieces_.at(prefix[i]);
    if (--piece.users > 0) continue;
    used_ -= piece_;
    if (piece.is_filled) {
      piece.place = idle_.insert(idle_.end(), prefix[i]);
    } else {
      pieces_.erase(prefix[i]);
    }
  }
  evict();
}

}  // namespace weft::simulation
