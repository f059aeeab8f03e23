#include "analysis/collectives/sweep.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text_table.hpp"

namespace weft::analysis {
namespace {

/// Whether the buffer is made of one shard for each rank.
bool has_shards(collectives::Operation operation) {
  return operation == collectives::Operation::all_gather ||
         operation == collectives::Operation::reduce_scatter ||
         operation == collectives::Operation::alltoall;
}

struct Timing {
  collectives::Collective collective;
  collectives::Choice choice;
  Time time;

  [[nodiscard]] double algbw() const {
    return time > Time() ? collective.size.real() / time.seconds() : 0;
  }
  [[nodiscard]] double busbw(int ranks) const {
    return algbw() * collectives::bus_factor(collective.operation, ranks);
  }
  [[nodiscard]] std::string algorithm() const { return std::string(choice.algorithm->name()); }
};

/// By this rule, or else as the scenario has it.
Timing measure(Testbed& testbed, const collectives::Collective& collective,
               const collectives::Rule* rule = nullptr) {
  collectives::Planner& planner = testbed.planner;
  const collectives::Choice choice = rule != nullptr
                                         ? planner.choose(testbed.group, collective, *rule)
                                         : planner.choose(testbed.group, collective);
  return {collective, choice, testbed.time(planner.plan(testbed.group, collective, choice))};
}

Value row_fields(const Timing& timing, int ranks) {
  Value row = Value::map();
  row.set("bytes", timing.collective.size.count());
  if (has_shards(timing.collective.operation))
    row.set("shard_bytes", timing.collective.size.count() / ranks);
  row.set("time_s", timing.time.seconds());
  row.set("algorithm", timing.algorithm());
  row.set("protocol", to_string(timing.choice.protocol));
  row.set("channels", timing.choice.channels);
  row.set("algbw_bytes_per_s", timing.algbw());
  row.set("busbw_bytes_per_s", timing.busbw(ranks));
  return row;
}

class Comparison {
 public:
  Comparison(Testbed& testbed, collectives::Operation operation,
             std::optional<collectives::Protocol> protocol)
      : testbed_(testbed), operation_(operation) {
    for (const collectives::Algorithm* algorithm : collectives::all_algorithms()) {
      if (!algorithm->implements(operation)) continue;
      if (const auto why =
              collectives::why_not(*algorithm, testbed.group.team, operation, protocol)) {
        left_out_ += fmt::format("# {} cannot run: {}\n", algorithm->name(), *why);
      } else {
        rules_.push_back({.algorithm = algorithm, .protocol = protocol});
      }
    }
  }

  SweepReport report(std::span<const Bytes> sizes) {
    SweepReport report;
    Value& rows = report.fields.set("rows", Value::list());
    std::vector<std::string> headings{">size (B)"};
    for (const collectives::Rule& rule : rules_)
      headings.push_back(fmt::format(">{}", rule.algorithm->name()));
    headings.insert(headings.end(), {"fastest", "library's choice"});
    TextTable table(headings);

    std::vector<std::size_t> fastest;
    for (const Bytes size : sizes) {
      const Timing chosen = measure(testbed_, {operation_, size});
      std::vector<std::string> cells{std::to_string(size.count())};
      std::vector<Time> times;
      for (const collectives::Rule& rule : rules_) {
        const Timing timing = measure(testbed_, {operation_, size}, &rule);
        rows.push(row_fields(timing, testbed_.group.team.size()));
        cells.push_back(microseconds(timing.time));
        times.push_back(timing.time);
      }
      fastest.push_back(std::ranges::min_element(times) - times.begin());
      cells.insert(cells.end(), {name(fastest.back()), chosen.algorithm()});
      table.add(cells);
    }
    report.text = left_out_ + "# time (us)\n" + table.str();
    add_crossovers(sizes, fastest, report);
    return report;
  }

 private:
  [[nodiscard]] std::string name(std::size_t rule) const {
    return std::string(rules_[rule].algorithm->name());
  }

  /// By bisection to within 1%: a size from which `after` is faster than `before`.
  Bytes crossover(std::size_t before, std::size_t after, Bytes low, Bytes high) {
    while (high - low > std::max(1_B, high / 100)) {
      const collectives::Collective middle{operation_, low + (high - low) / 2};
      const bool crossed = measure(testbed_, middle, &rules_[after]).time <
                           measure(testbed_, middle, &rules_[before]).time;
      (crossed ? high : low) = middle.size;
    }
    return high;
  }

  void add_crossovers(std::span<const Bytes> sizes, std::span<const std::size_t> fastest,
                      SweepReport& report) {
    Value& crossovers = report.fields.set("crossovers", Value::list());
    for (std::size_t i = 1; i < sizes.size(); ++i) {
      if (fastest[i] == fastest[i - 1]) continue;
      const Bytes size = crossover(fastest[i - 1], fastest[i], sizes[i - 1], sizes[i]);
      Value& entry = crossovers.push(Value::map());
      entry.set("bytes", size.count());
      entry.set("from", name(fastest[i - 1]));
      entry.set("to", name(fastest[i]));
      report.text += fmt::format("# crossover: {} overtakes {} at {}\n", name(fastest[i]),
                                 name(fastest[i - 1]), to_string(size));
    }
  }

  Testbed& testbed_;
  collectives::Operation operation_;
  std::vector<collectives::Rule> rules_;
  std::string left_out_;
};

}  // namespace

std::string microseconds(Time time) {
  return fmt::format("{:.2f}", time / 1_us);
}

SweepReport sweep_collective(Testbed& testbed, collectives::Operation operation,
                             std::span<const Bytes> sizes) {
  const int ranks = testbed.group.team.size();
  SweepReport report;
  Value& rows = report.fields.set("rows", Value::list());
  std::vector<std::string> headings{">size (B)", ">time (us)", ">algbw (GB/s)", ">busbw (GB/s)",
                                    "algorithm", "protocol",   ">channels"};
  if (has_shards(operation)) headings.insert(headings.begin() + 1, ">shard (B)");
  TextTable table(headings);
  bool switches_reduce = false;
  for (const Bytes size : sizes) {
    const Timing timing = measure(testbed, {operation, size});
    rows.push(row_fields(timing, ranks));
    std::vector<std::string> cells{std::to_string(size.count()),
                                   microseconds(timing.time),
                                   fmt::format("{:.2f}", timing.algbw() / 1e9),
                                   fmt::format("{:.2f}", timing.busbw(ranks) / 1e9),
                                   timing.algorithm(),
                                   std::string(to_string(timing.choice.protocol)),
                                   std::to_string(timing.choice.channels)};
    if (has_shards(operation))
      cells.insert(cells.begin() + 1, std::to_string(size.count() / ranks));
    table.add(std::move(cells));
    switches_reduce |= timing.algorithm().starts_with("nvls") || timing.algorithm() == "collnet";
  }
  report.text = table.str();
  if (switches_reduce && operation == collectives::Operation::all_reduce) {
    report.text +=
        "# busbw counts a ring's bytes, so where switches reduce it can exceed the links' rate.\n"
        "# --explain gives the bytes on the wire.\n";
  }
  return report;
}

SweepReport compare_algorithms(Testbed& testbed, collectives::Operation operation,
                               std::span<const Bytes> sizes,
                               std::optional<collectives::Protocol> protocol) {
  return Comparison(testbed, operation, protocol).report(sizes);
}

}  // namespace weft::analysis
