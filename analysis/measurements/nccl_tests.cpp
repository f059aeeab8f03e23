#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "analysis/measurements/log_lines.hpp"
#include "analysis/measurements/nccl_tests_rows.hpp"
#include "analysis/measurements/rows.hpp"
#include "analysis/measurements/vocabulary.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis::measurements {
namespace {

using Words = std::vector<std::string_view>;

bool is_column_header(const LogLine& line) {
  return line.starts_with({"size", "count", "type"});
}

/// The word under the first column of this name, or under the last.
std::optional<std::string_view> word_under(const Words& columns, const Words& words,
                                           std::string_view name, bool last = false) {
  std::optional<std::string_view> word;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == name && (last || !word)) word = words[i];
  }
  return word;
}

/// Nothing if the row is cut short, or if other output landed in the middle of it.
std::optional<ResultRow> parse_row(const LogLine& line, const Words& columns) {
  Words words = line.words;
  const auto redop = std::ranges::find(columns, "redop") - columns.begin();
  if (redop < std::ssize(columns) && redop < std::ssize(words) && to_number(words[redop])) {
    words.insert(words.begin() + redop, "none");
  }
  if (words.size() < columns.size()) return std::nullopt;

  const auto word = [&](std::string_view name) { return word_under(columns, words, name); };
  const auto number = [&](std::string_view name) { return to_number(word(name).value_or("")); };
  const auto size = to_integer(words[0]);
  const auto count = to_integer(words[1]);
  const auto time = number("time");
  const auto algbw = number("algbw");
  const auto busbw = number("busbw");
  if (!size || *size < 0 || !count || !time || !algbw || !busbw) return std::nullopt;

  const std::string_view check = word("#wrong") ? "#wrong" : "error";
  return ResultRow{.line = line.number,
                   .size = Bytes(*size),
                   .count = *count,
                   .type = words[2],
                   .redop = word("redop"),
                   .rooted = number("root").value_or(-1) >= 0,
                   .time_us = *time,
                   .algbw = *algbw,
                   .busbw = *busbw,
                   .checked = number(check).has_value(),
                   .checked_in_place =
                       to_number(word_under(columns, words, check, true).value_or("")).has_value()};
}

/// One run of one benchmark: a list of devices, and a table.
class Run {
 public:
  Run(const Input& input, int number, Measurements& out)
      : input_(&input), out_(&out), number_(number) {}

  [[nodiscard]] bool is_ended_by(const LogLine& line) const {
    const bool starts = line.starts_with({"Collective", "test", "starting:"});
    if (starts || line.starts_with({"nThread"})) return begun_ || (starts && stated_.operation);
    return !columns_.empty() && (is_column_header(line) || line.starts_with({"Using", "devices"}));
  }

  void read(const LogLine& line) {
    last_line_ = line.number;
    read_release(line);
    if (is_column_header(line)) {
      read_columns(line);
    } else if (line.comment) {
      read_comment(line);
    } else if (!columns_.empty() && !concluded_ && to_integer(line.words.front())) {
      read_row(line);
    } else {
      read_debug_output(line);
    }
  }

  void finish() {
    if (!begun_ && !stated_.operation) return;
    if (!concluded_) {
      warn(last_line_,
           fmt::format("the run is cut off after {}", counted(std::ssize(rows_), "complete row")));
    }
    if (rows_.empty()) return;
    count_devices();
    reconcile(stated_, *input_);
    settle_operation();
    for (const ResultRow& result : rows_) add_row(result);
  }

 private:
  [[noreturn]] void refuse(int line, std::string_view why) const {
    throw InputError(located(*input_, line, why));
  }
  void warn(int line, std::string_view why) const {
    out_->warnings.push_back(located(*input_, line, why));
  }

  /// nccl-tests prints "nccl-library=22902", and NCCL itself "NCCL version 2.29.2+cuda13.0".
  void read_release(const LogLine& line) {
    const auto word_after = [&](std::string_view marker) {
      const std::string_view rest = line.after(marker);
      return rest.substr(0, rest.find(' '));
    };
    if (const auto code = to_integer(word_after("nccl-library="))) {
      stated_.software =
          fmt::format("NCCL {}.{}.{}", *code / 10000, *code / 100 % 100, *code % 100);
    } else if (line.contains("NCCL version ")) {
      stated_.software = fmt::format("NCCL {}", word_after("NCCL version "));
    }
  }

  void read_columns(const LogLine& line) {
    columns_ = line.words;
    std::erase(columns_, "timestamp");
    if (std::ranges::count(columns_, "time") == 0) {
      refuse(line.number, "has no 'time' column; a 'cputime', from -C 1, times only the launch");
    }
    stated_.line = line.number;
    begun_ = true;
  }

  void read_comment(const LogLine& line) {
    if (line.starts_with({"Collective", "test"})) {
      read_benchmark_name(line);
    } else if (line.starts_with({"nThread"})) {
      begun_ = true;
    } else if (line.starts_with({"Rank"})) {
      read_device(line);
    } else if (line.starts_with({"(B)"}) && !line.contains("(us)") && line.contains("(GB/s)")) {
      refuse(line.number, "expected times in (us)");
    } else if (line.starts_with({"Out", "of", "bounds"}) || line.starts_with({"Avg", "bus"})) {
      concluded_ = true;
      if (line.contains("bounds") && line.contains("FAILED")) {
        warn(line.number, "this run computed wrong results");
      }
    }
  }

  void read_benchmark_name(const LogLine& line) {
    const std::string_view program = split(line.after(":"), '/').back();
    const std::size_t suffix = program.find("_perf");
    if (suffix == std::string_view::npos) return;  // renamed or cut off
    stated_.operation = operation_named(program.substr(0, suffix));
    if (!stated_.operation) {
      refuse(line.number, fmt::format("Weft has no operation for {}; remove its run", program));
    }
  }

  /// "Rank 3 Group 0 Pid 77 on node1 device 3 [0x20] NVIDIA H200".
  void read_device(const LogLine& line) {
    const Words& words = line.words;
    const auto on = std::ranges::find(words, "on");
    if (words.end() - on < 3 || !to_integer(words[1])) return;
    if (words[2] == "Group" && words[3] != "0") {
      refuse(line.number, "this run is split into groups that share the network; run one group");
    }
    host_of_rank_[to_integer(words[1]).value_or(0)] = on[1];
    if (stated_.device.empty()) stated_.device = line.after("]");
  }

  void read_row(const LogLine& line) {
    if (const auto row = parse_row(line, columns_)) {
      rows_.push_back(*row);
    } else {
      warn(line.number, "this row is incomplete, and is left out");
    }
  }

  /// What NCCL_DEBUG=INFO tells of forced choices and of the network.
  void read_debug_output(const LogLine& line) {
    if (!line.contains("NCCL INFO")) return;
    const auto forced = [&](std::string_view marker, std::string& name, auto parse) {
      const std::string_view value = line.after(marker);
      if (value.empty() || std::ranges::count(settings_seen_, value) > 0) return;
      settings_seen_.push_back(value);
      // A list or an exclusion leaves NCCL a choice.
      if (value.find_first_of("^,;:") != std::string_view::npos) {
        return warn(line.number, fmt::format("'{}' is read as leaving NCCL a free choice", value));
      }
      try {
        name = parse(value);
      } catch (const InputError& error) {
        refuse(line.number, error.what());
      }
    };
    forced("NCCL_ALGO set by environment to", stated_.algorithm, parse_algorithm);
    forced("NCCL_PROTO set by environment to", stated_.protocol, parse_protocol);
    forced("Setting NCCL_PROTO to", stated_.protocol, parse_protocol);
    if (lowercase(line.text).find("selected provider is efa") != std::string::npos) {
      stated_.transport = topology::Transport::efa;
    }
  }

  void count_devices() {
    if (host_of_rank_.empty()) return;
    const int listed = static_cast<int>(host_of_rank_.size());
    if (host_of_rank_.rbegin()->first != listed - 1) {
      return warn(stated_.line, "the list of devices above has gaps, and is not used");
    }
    std::map<std::string_view, int> ranks_on;
    for (const auto& [rank, host] : host_of_rank_) ++ranks_on[host];
    const auto [fewest, most] = std::ranges::minmax(std::views::values(ranks_on));
    if (fewest != most) {
      refuse(stated_.line, fmt::format("the nodes listed above have from {} to {} ranks; they "
                                       "must have the same number",
                                       fewest, most));
    }
    stated_.ranks = listed;
    stated_.gpus_per_node = most;
  }

  void settle_operation() {
    const int ranks = stated_.ranks.value_or(0);
    if (stated_.operation) {
      if (bandwidths_match(rows_, *stated_.operation, ranks)) return;
      refuse(stated_.line, fmt::format("busbw over algbw is not that of {} on {}; is the list of "
                                       "devices shortened, or the manifest wrong?",
                                       to_string(*stated_.operation), counted(ranks, "rank")));
    }
    const std::vector<collectives::Operation> possible = possible_operations(rows_, ranks);
    if (possible.size() == 1) {
      stated_.operation = possible.front();
      if (stated_.operation == collectives::Operation::all_gather && !rows_.front().checked) {
        warn(stated_.line, "read as all_gather, which has these columns; if it is an alltoall, " +
                               manifest_hint(*input_, "op: alltoall"));
      }
      return;
    }
    std::vector<std::string> names;
    for (const collectives::Operation operation : possible)
      names.emplace_back(to_string(operation));
    const std::string verdict =
        names.empty() ? fmt::format("fit none on {} (scatter and gather are not modelled)",
                                    counted(ranks, "rank"))
                      : "fit " + join(names, " and ");
    refuse(stated_.line,
           fmt::format("the operation is not named, and the rows {}; {}", verdict,
                       manifest_hint(*input_, "op: " + (names.empty() ? "NAME" : names.front()))));
  }

  void add_row(const ResultRow& result) {
    Measurement row = begin_row(stated_, *input_, fmt::format("{} run {}", result.type, number_));
    row.line = result.line;
    row.size = result.size;
    row.element_bytes = element_bytes(result.type);
    if (row.size > Bytes() || result.time_us != 0) {
      row.time = logged_time(result.time_us, *input_, result.line);
    }
    out_->rows.push_back(std::move(row));
  }

  const Input* input_;
  Measurements* out_;
  int number_;
  int last_line_ = 0;
  bool begun_ = false;
  bool concluded_ = false;
  Stated stated_;
  std::map<std::int64_t, std::string_view> host_of_rank_;
  Words settings_seen_;
  Words columns_;
  std::vector<ResultRow> rows_;
};

}  // namespace

bool is_nccl_tests_log(std::string_view text) {
  return std::ranges::any_of(split_log(text), [](const LogLine& line) {
    return is_column_header(line) || line.starts_with({"nThread"});
  });
}

void read_nccl_tests_log(std::string_view text, const Input& input, Measurements& out) {
  int runs = 1;
  Run run(input, runs, out);
  for (const LogLine& line : split_log(text)) {
    if (run.is_ended_by(line)) {
      run.finish();
      run = Run(input, ++runs, out);
    }
    run.read(line);
  }
  run.finish();
}

}  // namespace weft::analysis::measurements
