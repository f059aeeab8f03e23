#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/units.hpp"

namespace weft::simulation {

/// Of more times than could be kept. Its percentiles are within 0.8%, and exact for equal times.
class TimeHistogram {
 public:
  void add(Time time, double weight) {
    const auto count = static_cast<std::uint64_t>(time.picoseconds());
    const int shift = std::max(0, static_cast<int>(std::bit_width(count)) - bits - 1);
    const std::size_t index = (static_cast<std::size_t>(shift) << bits) + (count >> shift);
    if (index >= bins_.size()) bins_.resize(index + 1);
    bins_[index].add(time, weight);
    all_.add(time, weight);
    longest_ = std::max(longest_, time);
  }

  [[nodiscard]] bool empty() const { return all_.weight == 0; }
  [[nodiscard]] Time mean() const { return all_.mean(); }
  [[nodiscard]] Time percentile(double percent) const {
    double below = 0;
    for (const Bin& bin : bins_) {
      below += bin.weight;
      if (percent < 100 && bin.weight > 0 && below >= all_.weight * percent / 100)
        return bin.mean();
    }
    return longest_;
  }

 private:
  static constexpr int bits = 7;

  struct Bin {
    double weight = 0;
    double seconds = 0;

    void add(Time time, double more) {
      weight += more;
      seconds += more * time.seconds();
    }
    [[nodiscard]] Time mean() const { return Time::from_seconds(seconds / weight); }
  };

  std::vector<Bin> bins_;
  Bin all_;
  Time longest_;
};

}  // namespace weft::simulation
