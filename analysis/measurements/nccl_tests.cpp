#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/measurements/device_list.hpp"
#include "analysis/measurements/log_lines.hpp"
#include "analysis/measurements/nccl_environment.hpp"
#include "analysis/measurements/nccl_tests_rows.hpp"
#include "analysis/measurements/rows.hpp"
#include "analysis/measurements/vocabulary.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis::measurements {
namespace {

bool is_column_header(const LogLine& line) {
  return line.starts_with({"size", "count", "type"});
}

/// One run of one benchmark: a list of devices, and a table.
class Run {
 public:
  Run(const Input& input, Measurements& out) : input_(&input), out_(&out) {}

  [[nodiscard]] Run next() const {
    Run run(*input_, *out_);
    run.number_ = number_ + 1;
    run.environment_ = environment_.exported();
    return run;
  }

  [[nodiscard]] bool is_ended_by(const LogLine& line) const {
    const bool starts = line.starts_with({"Collective", "test", "starting:"});
    if (starts || line.starts_with({"nThread"})) return begun_ || (starts && stated_.operation);
    if (concluded_ && !columns_of_row(line).empty()) return true;
    // NCCL prints some of its settings between rows, as it first needs them.
    if (ShellSettings::sets_any(line) &&
        (concluded_ || (!rows_.empty() && !line.contains("NCCL INFO"))))
      return true;
    if (!rows_.empty() && is_of_other_table(line)) return true;
    return !columns_.empty() && (is_column_header(line) || line.starts_with({"Using", "devices"}));
  }

  /// Pasting loses the `#` of comments, so nothing here relies on it.
  void read(const LogLine& line, bool ends_abruptly) {
    last_line_ = line.number;
    read_release(line);
    environment_.read(line);
    if (columns_.empty() && !columns_of_row(line).empty())
      read_columns({.number = line.number, .words = columns_of_row(line)});
    if (is_column_header(line)) {
      read_columns(line);
    } else if (!line.comment && !columns_.empty() && !concluded_ &&
               to_integer(line.words.front())) {
      read_row(line, ends_abruptly);
    } else {
      read_comment(line);
    }
  }

  void finish() {
    if (!begun_ && !stated_.operation) return;
    if (!concluded_) {
      warn(last_line_,
           fmt::format("the run is cut off after {}", counted(std::ssize(rows_), "complete row")));
    }
    if (rows_.empty()) return;
    count_ranks();
    reconcile(stated_, *input_);
    settle_operation();
    if (std::string why = environment_.apply(stated_, *input_, out_->warnings); !why.empty())
      excluded_ = std::move(why);
    for (const ResultRow& result : rows_) add_row(result);
  }

 private:
  [[noreturn]] void refuse(int line, std::string_view why) const {
    throw InputError(located(*input_, line, why));
  }
  void warn(int line, std::string_view why) const {
    out_->warnings.push_back(located(*input_, line, why));
  }

  /// Sizes only grow within a run, but for the next type, reduction, root or cycle, which keep the
  /// ratio of the bandwidths.
  [[nodiscard]] bool is_of_other_table(const LogLine& line) const {
    if (line.comment || columns_of_row(line).empty()) return false;
    const auto row = parse_row(line, columns_, false);
    return row && row->size <= rows_.back().size && !have_same_ratio(*row, rows_);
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
    } else if (line.contains("RCCL version ")) {
      const std::string_view release = trim(line.after("RCCL version "));
      const std::string_view bare = trim(release.substr(release.starts_with(':') ? 1 : 0));
      stated_.software = fmt::format("RCCL {}", bare.substr(0, bare.find(' ')));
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
      const auto count = [&](std::string_view key) {
        return to_integer(split(line.after(key), ' ').front());
      };
      if (count("agg iters:") > 1)
        excluded_ = "of several calls in one group (-m), which share a launch";
      if (count("unalign:") > 0) excluded_ = "of unaligned buffers";
    } else if (line.starts_with({"Blocking", "Enabled:"})) {
      excluded_ = "timed with a wait after each call, which includes the host";
    } else if (line.starts_with({"Rank"})) {
      read_device(line);
    } else if (line.text.starts_with("..") || line.text.starts_with("…")) {
      if (columns_.empty()) devices_.mark_shortened();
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
      refuse(line.number, split_into_groups);
    }
    const std::int64_t rank = to_integer(words[1]).value_or(0);
    if (rank < 0 || rank >= topology::Cluster::max_gpus)
      refuse(line.number, "has a rank out of range");
    devices_.add(rank, on[1], to_integer(split(line.after(" device "), ' ').front()).value_or(0));
    if (stated_.device.empty()) stated_.device = line.after("]");
  }

  void read_row(const LogLine& line, bool may_be_cut) {
    if (const auto row = parse_row(line, columns_, may_be_cut)) {
      rows_.push_back(*row);
    } else {
      warn(line.number, "this row is incomplete, and is left out");
    }
  }

  /// Whether the list of devices is whole, as far as the rest of the log can tell.
  [[nodiscard]] bool lists_every_rank() const {
    const int listed = static_cast<int>(devices_.end());
    if (!devices_.looks_whole() || environment_.ranks() > listed) return false;
    const auto named = stated_.operation ? stated_.operation : input_->operation;
    if (named ? bandwidths_match(rows_, *named, listed)
              : !possible_operations(rows_, listed).empty())
      return true;
    return ranks_that_fit().empty();
  }

  /// The counts that the rows allow, and that what is left of the list does.
  [[nodiscard]] std::set<int> ranks_that_fit() const {
    const auto named = stated_.operation ? stated_.operation : input_->operation;
    std::set<int> possible;
    for (std::size_t i = 0; i < collectives::operation_names.size(); ++i) {
      const auto operation = static_cast<collectives::Operation>(i);
      if (named && named != operation) continue;
      for (const int ranks : possible_ranks(rows_, operation)) possible.insert(ranks);
    }
    const int each = size_of_node().value_or(1);
    std::erase_if(possible, [&](int ranks) { return ranks % each != 0 || ranks < devices_.end(); });
    return possible;
  }

  [[nodiscard]] std::optional<int> size_of_node() const {
    return environment_.ranks_on_node() > 0 ? environment_.ranks_on_node()
                                            : devices_.size_of_node();
  }

  void count_ranks() {
    const auto [fewest, most] = devices_.counts_by_host();
    if (devices_.looks_whole() && fewest != most) {
      refuse(stated_.line, fmt::format("the nodes listed above have from {} to {} ranks; they "
                                       "must have the same number",
                                       fewest, most));
    }
    if (lists_every_rank()) {
      stated_.ranks = static_cast<int>(devices_.end());
      stated_.gpus_per_node = most;
      return;
    }
    const Conditions& given = input_->conditions;
    stated_.gpus_per_node = size_of_node();
    const bool node_is_known = stated_.gpus_per_node || given.gpus_per_node || given.nodes;
    if (!node_is_known && devices_.has_several_hosts())
      refuse(stated_.line,
             "the list of devices is shortened; " + manifest_hint(*input_, "gpus_per_node: 8"));
    if (environment_.ranks() > 0) stated_.ranks = environment_.ranks();
    if (stated_.ranks || input_->ranks || (given.nodes && given.gpus_per_node)) return;
    std::set<int> possible = ranks_that_fit();
    // Those who cut the middle out of a list keep its last line.
    if (const int end = static_cast<int>(devices_.end());
        devices_.has_gaps() && possible.contains(end))
      possible = {end};
    // Of counts that the rounding of busbw leaves open, only whole nodes are likely.
    if (const int seen = devices_.counts_by_host().second; possible.size() > 1 && seen > 0)
      std::erase_if(possible, [&](int ranks) { return ranks % seen != 0; });
    if (possible.size() != 1) return;
    stated_.ranks = *possible.begin();
    warn(stated_.line,
         fmt::format("the ranks are not all listed; busbw over algbw shows {}{}", *stated_.ranks,
                     node_is_known ? "" : ", taken to fill their nodes"));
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
    row.excluded = excluded_;
    row.element_bytes = element_bytes(result.type);
    if (row.size > Bytes() || result.time_us != 0) {
      row.time = logged_time(result.time_us, *input_, result.line);
    }
    out_->rows.push_back(std::move(row));
  }

  const Input* input_;
  Measurements* out_;
  int number_ = 1;
  int last_line_ = 0;
  bool begun_ = false;
  bool concluded_ = false;
  Stated stated_;
  DeviceList devices_;
  NcclEnvironment environment_;
  std::string excluded_;
  Words columns_;
  std::vector<ResultRow> rows_;
};

}  // namespace

bool is_nccl_tests_log(std::string_view text) {
  return std::ranges::any_of(split_log(text), [](const LogLine& line) {
    return is_column_header(line) || line.starts_with({"nThread"}) || !columns_of_row(line).empty();
  });
}

void read_nccl_tests_log(std::string_view text, const Input& input, Measurements& out) {
  Run run(input, out);
  const std::vector<LogLine> lines = split_log(text);
  for (const LogLine& line : lines) {
    if (run.is_ended_by(line)) {
      run.finish();
      run = run.next();
    }
    run.read(line, &line == &lines.back() && !text.ends_with('\n'));
  }
  run.finish();
}

}  // namespace weft::analysis::measurements
