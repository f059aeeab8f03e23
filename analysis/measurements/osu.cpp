#include <algorithm>

#include <fmt/core.h>

#include "analysis/measurements/log_lines.hpp"
#include "analysis/measurements/rows.hpp"
#include "analysis/measurements/vocabulary.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::analysis::measurements {
namespace {

bool is_title(const LogLine& line) {
  return line.comment && line.starts_with({"OSU"});
}

bool is_osu_header(const LogLine& line) {
  return line.starts_with({"Size", "Avg", "Latency(us)"});
}

/// "OSU NCCL-CUDA Allreduce Latency Test v7.5".
collectives::Operation operation_in(const LogLine& title, const Input& input) {
  const auto operation = title.words.size() > 2 ? operation_named(title.words[2]) : std::nullopt;
  if (operation) return *operation;
  throw InputError(located(input, title.number,
                           "Weft reads only OSU's blocking allreduce, allgather, reduce_scatter, "
                           "alltoall, broadcast and reduce tests"));
}

/// OSU prints two decimals, so a last line with fewer and no line end was cut.
bool is_cut(const LogLine& line, std::string_view text) {
  if (line.words.size() < 2) return true;
  const std::string_view time = line.words[1];
  const bool ends_file = time.data() + time.size() == text.data() + text.size();
  return ends_file && (time.size() < 3 || time[time.size() - 3] != '.');
}

Measurement read_row(const LogLine& line, Measurement row, const Input& input) {
  // For these two OSU's size is what one rank gives to one other.
  const bool per_rank = row.operation == collectives::Operation::all_gather ||
                        row.operation == collectives::Operation::alltoall;
  const std::int64_t parts = per_rank ? row.ranks : 1;
  const auto size = to_integer(line.words[0]);
  const auto time = to_number(line.words[1]);
  if (!size || *size < 0 || *size > std::numeric_limits<std::int64_t>::max() / parts || !time) {
    throw InputError(located(
        input, line.number, fmt::format("expected bytes and microseconds, found '{}'", line.text)));
  }
  row.line = line.number;
  row.size = Bytes(*size) * parts;
  row.time = logged_time(*time, input, line.number);
  return row;
}

}  // namespace

bool is_osu_log(std::string_view text) {
  return std::ranges::any_of(
      split_log(text), [](const LogLine& line) { return is_title(line) || is_osu_header(line); });
}

void read_osu_log(std::string_view text, const Input& input, Measurements& out) {
  std::optional<collectives::Operation> titled;
  std::optional<Measurement> blank_row;
  int runs = 0;
  for (const LogLine& line : split_log(text)) {
    if (is_title(line)) {
      titled = operation_in(line, input);
      blank_row.reset();
      if (line.words[1].starts_with("MPI")) {
        out.warnings.push_back(
            located(input, line.number, "timed through MPI, whose algorithms may not be NCCL's"));
      }
    } else if (is_osu_header(line)) {
      Stated stated;
      stated.line = line.number;
      stated.operation = titled;
      reconcile(stated, input);
      blank_row = begin_row(stated, input, fmt::format("run {}", ++runs));
    } else if (blank_row && !line.comment && to_integer(line.words.front())) {
      if (is_cut(line, text)) {
        out.warnings.push_back(located(input, line.number, "this row is cut off, and is left out"));
      } else {
        out.rows.push_back(read_row(line, *blank_row, input));
      }
    }
  }
}

}  // namespace weft::analysis::measurements
