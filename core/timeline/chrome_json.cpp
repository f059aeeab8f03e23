// The Trace Event Format of chrome://tracing, one event to a line.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/timeline/writers.hpp"

namespace weft::inline core {
namespace {

class ChromeJsonWriter final : public Timeline {
 public:
  explicit ChromeJsonWriter(const std::string& path) : file_(path) {
    file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
  }

  Process add_process(std::string_view name) override {
    const std::uint32_t pid = next_id();
    rows_.push_back({.ids = fmt::format(R"("pid":{})", pid)});
    describe("process", pid, name);
    return Process{pid};
  }

  Track add_track(Process process, std::string_view name) override {
    const std::uint32_t tid = next_id();
    rows_.push_back({.ids = fmt::format(R"({},"tid":{})", row(process).ids, tid)});
    describe("thread", tid, name);
    return Track{tid};
  }

  Counter add_counter(Process process, std::string_view name) override {
    const std::uint32_t id = next_id();
    rows_.push_back({.ids = row(process).ids, .counter_name = std::string(name)});
    return Counter{id};
  }

  void begin(Track track, Time at, const Slice& slice) override {
    start_event('B', row(track), at);
    put_entry(",", "name", slice.name);
    if (!slice.category.empty()) put_entry(",", "cat", slice.category);
    std::string_view before = R"(,"args":{)";
    for (const SliceArg& arg : slice.args) {
      std::visit([&](const auto& value) { put_entry(before, arg.name, value); }, arg.value);
      before = ",";
    }
    close_event(slice.args.empty() ? "}" : "}}");

    // Each end of an arrow binds to the innermost open slice, which is this one.
    if (slice.arrow_in != 0) write_arrow_end('f', track, at, slice.arrow_in);
    if (slice.arrow_out != 0) write_arrow_end('s', track, at, slice.arrow_out);
  }

  void end(Track track, Time at) override {
    start_event('E', row(track), at);
    close_event("}");
  }

  void sample(Counter counter, Time at, double value) override {
    start_event('C', row(counter), at);
    put_entry(",", "name", row(counter).counter_name);
    put_entry(R"(,"args":{)", "", value);  // viewers add this key to the counter's name
    close_event("}}");
  }

  void finish() override {
    file_.write("\n]}\n");
    file_.commit();
  }

 private:
  /// A process, track or counter.
  struct Row {
    std::string ids;
    std::string counter_name;
  };

  /// Ids start at 1, since Perfetto takes process and thread 0 for the kernel's idle task.
  [[nodiscard]] std::uint32_t next_id() const { return rows_.size() + 1; }
  [[nodiscard]] const Row& row(auto id) const { return rows_.at(static_cast<std::size_t>(id) - 1); }

  void describe(std::string_view kind, std::uint32_t id, std::string_view name) {
    const auto write = [&](std::string_view key, const auto& value) {
      start_event('M', row(id), Time());
      put_entry(",", "name", fmt::format("{}_{}", kind, key));
      put_entry(R"(,"args":{)", key, value);
      close_event("}}");
    };
    write("name", name);
    write("sort_index", std::int64_t{id});
  }

  void write_arrow_end(char phase, Track track, Time at, std::uint64_t id) {
    start_event(phase, row(track), at);
    // As text, because JavaScript's numbers hold only 53 bits.
    fmt::format_to(out(), FMT_COMPILE(R"(,"name":"arrow","cat":"arrow","id":"{:#x}")"), id);
    close_event(phase == 'f' ? R"(,"bp":"e"})" : "}");
  }

  void start_event(char phase, const Row& where, Time at) {
    const std::int64_t ns = trace_nanoseconds(at);
    put(std::exchange(separator_, ",\n"));
    fmt::format_to(out(), FMT_COMPILE(R"({{"ph":"{}",{},"ts":{}.{:03})"), phase, where.ids,
                   ns / 1000, ns % 1000);
  }

  void close_event(std::string_view ending) {
    put(ending);
    file_.write({event_.data(), event_.size()});
    event_.clear();
  }

  void put_entry(std::string_view before, std::string_view key, const auto& value) {
    put(before);
    put_value(key);
    put(":");
    put_value(value);
  }

  void put_value(std::int64_t number) { fmt::format_to(out(), FMT_COMPILE("{}"), number); }

  void put_value(double number) {
    ensure(std::isfinite(number), "numbers in a trace are finite");
    fmt::format_to(out(), FMT_COMPILE("{}"), number);
  }

  void put_value(std::string_view text) {
    const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, plain)) {
      put("\"");
      put(text);
      put("\"");
    } else {
      put(trim(to_json(text)));
    }
  }

  void put(std::string_view json) { event_.append(json); }
  fmt::appender out() { return fmt::appender(event_); }

  OutputFile file_;
  std::vector<Row> rows_;
  fmt::memory_buffer event_;
  std::string_view separator_ = "\n";
};

}  // namespace

std::unique_ptr<Timeline> open_chrome_json(const std::string& path) {
  return std::make_unique<ChromeJsonWriter>(path);
}

}  // namespace weft::inline core
