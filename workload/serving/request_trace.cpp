#include "workload/serving/request_trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <set>

#include <fmt/format.h>
#include <simdjson.h>

#include "core/columns.hpp"
#include "core/divide.hpp"
#include "core/lines.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace weft::workload {
namespace {

constexpr ColumnUses trace_columns{
    .used = "arrival_s input_tokens output_tokens",
    // BurstGPT's, those that Weft writes, and those of LLMServingSim's replays.
    .remarks =
        "model total_tokens log_type session_id elapsed_time request status replica "
        "prefill_replica reused_tokens preemptions ttft_s tpot_s latency_s frontend_s queue_s "
        "prefill_s handover_s transfer_s decode_s behind_prompts_s preempted_s queued_s "
        "scheduled_s first_token_s last_token_s",
    .synonyms =
        "timestamp=arrival_s contexttokens=input_tokens generatedtokens=output_tokens "
        "context_tokens=input_tokens generated_tokens=output_tokens "
        "request_tokens=input_tokens response_tokens=output_tokens",
    .setting_words = "hash prefix"};

/// Azure's "2023-11-16 18:17:03.9799600", with or without a zone: the second, and its fraction.
std::pair<double, double> parse_date(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, 'T', ' ');
  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d %H:%M:%S", &fields);
  double fraction = 0;
  if (rest != nullptr && *rest == '.') {
    const std::size_t length = 1 + std::strspn(rest + 1, "0123456789");
    fraction = to_number("0" + std::string(rest, length)).value_or(0);
    rest += length;
  }
  if (rest != nullptr && *rest != '\0') rest = strptime(rest, " %z", &fields);
  if (rest == nullptr || *rest != '\0') {
    throw InputError(
        fmt::format("'{}' is neither seconds nor a time such as 2023-11-16 18:17:03.97", written));
  }
  const auto offset = static_cast<double>(fields.tm_gmtoff);
  return {static_cast<double>(timegm(&fields)) - offset, fraction};
}

RequestTrace read_trace_table(std::string text, const std::string& path) {
  Table table(std::move(text), path,
              {"timestamp", "arrival_s", "contexttokens", "request_tokens", "input_tokens"});
  RequestTrace trace;
  trace.requests.warnings = account_for_columns(table, trace_columns);
  for (const char* column : {"arrival_s", "input_tokens", "output_tokens"}) {
    if (table.optional_column(column).present()) continue;
    throw InputError(
        path +
        ": a trace needs the columns TIMESTAMP, ContextTokens and GeneratedTokens; or Timestamp, "
        "Request tokens and Response tokens; or arrival_s, input_tokens and output_tokens");
  }
  const Table::Column arrival = table.column("arrival_s");
  const Table::Column input = table.column("input_tokens");
  const Table::Column output = table.column("output_tokens");
  const bool has_dates =
      table.rows() > 0 && table.cell(0, arrival).text().find(':') != std::string_view::npos;
  // Dates count from the first, so that their fractions keep their digits.
  const double origin = has_dates ? table.cell(0, arrival).parsed(parse_date).first : 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Cell time = table.cell(row, arrival);
    const auto [second, fraction] =
        has_dates ? time.parsed(parse_date) : std::pair(time.number(0), 0.0);
    if (second > 1e11) time.fail("this is no count of seconds; is it of milliseconds?");
    const int answer = table.cell(row, output).integer(0, max_request_tokens);
    trace.seconds.push_back(second - origin + fraction);
    trace.requests.all.push_back(
        {.input = table.cell(row, input).integer(0, max_request_tokens), .output = answer});
  }
  return trace;
}

class MooncakeReader {
 public:
  explicit MooncakeReader(std::string path) : path_(std::move(path)) {
    trace_.requests.prefix_tokens = block_tokens;
  }

  RequestTrace read(std::string_view text) && {
    for (const Line& line : lines_of(text)) {
      line_ = line.number;
      simdjson::dom::object fields;
      if (parser_.parse(line.text.data(), line.text.size()).get(fields) != simdjson::SUCCESS)
        fail("each line must be one JSON object");
      add(fields);
    }
    if (!unused_.empty()) {
      trace_.requests.warnings.push_back(fmt::format(
          "{}: Weft has no use for {}", path_, join(std::vector(unused_.begin(), unused_.end()))));
    }
    return std::move(trace_);
  }

 private:
  static constexpr int block_tokens = 512;

  [[noreturn]] void fail(std::string_view why) const {
    throw InputError(fmt::format("{}:{}: {}", path_, line_, why));
  }

  [[nodiscard]] double number(simdjson::dom::object fields, std::string_view key, double least,
                              double most) const {
    double value = 0;
    if (fields[key].get(value) != simdjson::SUCCESS || value < least || value > most)
      fail(fmt::format("'{}' must be a number from {} to {}", key, least, most));
    return value;
  }

  [[nodiscard]] int tokens(simdjson::dom::object fields, std::string_view key, int least) const {
    const double value = number(fields, key, least, max_request_tokens);
    if (value != std::floor(value)) fail(fmt::format("'{}' must be a whole number", key));
    return static_cast<int>(value);
  }

  void add(simdjson::dom::object fields) {
    constexpr std::array<std::string_view, 4> known{"timestamp", "input_length", "output_length",
                                                    "hash_ids"};
    for (const auto [key, value] : fields) {
      if (std::ranges::count(known, key) == 0 && unused_.size() < 10) unused_.emplace(key);
    }
    std::vector<std::int64_t>& ids = trace_.requests.prefix_ids;
    Request request{.input = tokens(fields, "input_length", 1),
                    .output = tokens(fields, "output_length", 0),
                    .first_prefix = static_cast<int>(ids.size())};
    trace_.seconds.push_back(number(fields, "timestamp", 0, 1e14) / 1000);
    if (fields["hash_ids"].error() == simdjson::SUCCESS)
      add_blocks(fields["hash_ids"].value_unsafe(), request);
    trace_.requests.all.push_back(request);
  }

  /// An engine keeps only whole blocks, so the id of a last partial one is dropped.
  void add_blocks(simdjson::dom::element given, Request& request) {
    simdjson::dom::array list;
    if (given.get(list) != simdjson::SUCCESS) fail("'hash_ids' must be a list");
    const auto blocks = static_cast<std::size_t>(divide_up(request.input, block_tokens));
    if (list.size() > blocks) {
      fail(fmt::format("'hash_ids' names {} blocks, but {} tokens make {} of {}", list.size(),
                       request.input, blocks, block_tokens));
    }
    std::set<std::int64_t> seen;
    for (const simdjson::dom::element each : list) {
      std::int64_t id = 0;
      if (each.get(id) != simdjson::SUCCESS || !seen.insert(id).second)
        fail("'hash_ids' must hold whole numbers, none of them twice");
      if (request.prefixes == request.input / block_tokens) continue;
      trace_.requests.prefix_ids.push_back(id);
      ++request.prefixes;
    }
  }

  std::string path_;
  int line_ = 0;
  simdjson::dom::parser parser_;
  std::set<std::string> unused_;
  RequestTrace trace_;
};

/// Drops the requests that failed, and puts the rest in order of arrival.
void tidy(RequestTrace& trace, const std::string& path) {
  const std::vector<Request> given = std::exchange(trace.requests.all, {});
  const std::vector<double> seconds = std::exchange(trace.seconds, {});
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].input > 0 && given[i].output > 0) order.push_back(i);
  }
  if (order.empty()) throw InputError(path + ": the trace has no request with an answer");
  if (order.size() > max_requests)
    throw InputError(fmt::format("{}: the trace has more than {} requests, the limit", path,
                                 with_commas(max_requests)));
  if (order.size() < given.size()) {
    trace.requests.warnings.push_back(
        fmt::format("{}: left out {} that failed, with no input or no output", path,
                    counted(std::ssize(given) - std::ssize(order), "request")));
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return seconds[i]; });
  for (const std::size_t i : order) {
    trace.requests.all.push_back(given[i]);
    trace.seconds.push_back(seconds[i] - seconds[order.front()]);
  }
}

}  // namespace

RequestTrace read_request_trace(const std::string& path) {
  std::string text = read_text_file(path);
  const std::string_view start = trim(text);
  RequestTrace trace = start.starts_with('{') || start.starts_with('[')
                           ? MooncakeReader(path).read(text)
                           : read_trace_table(std::move(text), path);
  tidy(trace, path);
  return trace;
}

}  // namespace weft::workload
