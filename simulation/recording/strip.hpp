#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace weft::simulation {

enum class Activity : std::uint8_t {
  forward,
  backward,
  weight_gradient,
  paired,
  optimizer,
  compute,
  host,
  transfer
};
inline constexpr std::array<std::string_view, 8> activity_names{
    "forward", "backward", "weight gradient", "forward with backward", "optimizer",
    "compute", "host",     "transfer"};

/// A slice of the timeline, or several that are too short to be told apart.
struct Span {
  Time from;
  Time to;
  /// Empty if it is several.
  std::string name;
  /// Seconds spent on each Activity.
  std::array<double, activity_names.size()> busy{};

  [[nodiscard]] double total() const;
  /// The share of it that is busy.
  [[nodiscard]] double density() const;
};

/// What one lane of the timeline did, in bounded room: when there are too many spans, neighbours
/// are joined, keeping the time that they spent on each activity.
class Strip {
 public:
  explicit Strip(std::size_t most_spans) : most_(most_spans) {}

  /// In any order. Time in which slices overlap counts once.
  void add(Time from, Time to, Activity activity, std::string_view name);
  /// In order, without overlaps, and no more than the most.
  [[nodiscard]] std::vector<Span> spans() const;

 private:
  void compact();
  void join_within_grain();

  std::size_t most_;
  Time grain_;
  std::vector<Span> spans_;
};

/// A quantity that changes in steps, in bounded room: samples close in time become their highest.
class Envelope {
 public:
  struct Step {
    Time at;
    double highest = 0;
    /// What it stays at until the next step.
    double last = 0;
  };

  static constexpr std::size_t most_steps = 600;

  /// In order of time.
  void sample(Time at, double value);
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

 private:
  void append(const Step& step);

  Time grain_;
  std::vector<Step> steps_;
};

}  // namespace weft::simulation
