#include "core/timeline/packed.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/core.h>
#include <fmt/format.h>
#include <zlib.h>

#include "core/errors.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weft::inline core {
namespace {

std::string json_string(std::string_view text) {
  return std::string(trim(to_json(text)));
}

void append_scalar(std::string& text, std::int64_t number) {
  const fmt::format_int digits(number);
  text.append(digits.data(), digits.size());
}

void append_scalar(std::string& text, double number) {
  ensure(std::isfinite(number), "numbers in a trace are finite");
  text += fmt::to_string(number);
}

void append_scalar(std::string& text, const std::string& more) {
  text += more;
}

std::vector<Bytef> deflated(const std::string& text) {
  const auto* input = std::bit_cast<const Bytef*>(text.data());
  uLongf size = compressBound(text.size());
  std::vector<Bytef> output(size);
  ensure(compress(output.data(), &size, input, text.size()) == Z_OK, "text compresses");
  output.resize(size);
  return output;
}

std::string in_base64(const std::vector<Bytef>& bytes) {
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
  return {Digits(bytes.data()), Digits(bytes.data() + bytes.size())};
}

}  // namespace

std::size_t PackedTimeline::Row::count_before(Time until) const {
  return std::ranges::lower_bound(index, std::pair(until, std::size_t{0})) - index.begin();
}

std::size_t PackedTimeline::Row::length_before(Time until) const {
  const std::size_t count = count_before(until);
  return count < index.size() ? index[count].second : events.size();
}

std::uint32_t PackedTimeline::add_row(std::string_view kind, Process process,
                                      std::string_view name) {
  rows_.push_back({.heading = fmt::format(R"("kind":"{}","process":{},"name":{})", kind,
                                          static_cast<std::uint32_t>(process), json_string(name))});
  return rows_.size() - 1;
}

Timeline::Process PackedTimeline::add_process(std::string_view name) {
  return Process{add_row("process", static_cast<Process>(rows_.size()), name)};
}

Timeline::Track PackedTimeline::add_track(Process process, std::string_view name) {
  return Track{add_row("track", process, name)};
}

Timeline::Counter PackedTimeline::add_counter(Process process, std::string_view name) {
  return Counter{add_row("counter", process, name)};
}

PackedTimeline::Row* PackedTimeline::start_event(std::uint32_t id, Time at,
                                                 std::string_view opening) {
  Row& row = rows_[id];
  row.latest = std::max(row.latest, at);
  // By a tenth at once, so that it is seldom done.
  if (events_ >= limits_.events && row.latest < until_) narrow_to(time_for(events_ * 9 / 10));
  if (row.latest >= until_) return nullptr;
  ++events_;
  row.index.emplace_back(row.latest, row.events.size());
  row.events += opening;
  append_scalar(row.events, (at - std::exchange(row.last, at)).picoseconds());
  return &row;
}

void PackedTimeline::put_pair(Row& row, const SliceArg& pair, int* in_position) {
  const auto* text = std::get_if<std::string>(&pair.value);
  key_ = pair.name;
  key_ += text != nullptr ? '\0' : '\1';
  std::visit([this](const auto& value) { append_scalar(key_, value); }, pair.value);
  const auto [entry, is_new] = row.pairs.try_emplace(key_, row.pairs.size() + 1);
  const bool repeats =
      in_position != nullptr && std::exchange(*in_position, entry->second) == entry->second;
  if (is_new) {
    row.events +=
        fmt::format(",[{},{}]", json_string(pair.name),
                    text != nullptr ? json_string(*text) : key_.substr(pair.name.size() + 1));
  } else {
    row.events += ',';
    append_scalar(row.events, std::int64_t{repeats ? 0 : entry->second});
  }
}

void PackedTimeline::begin(Track track, Time at, const Slice& slice) {
  Row* row = start_event(static_cast<std::uint32_t>(track), at, ",[");
  if (row == nullptr) return;
  put_pair(*row, {slice.name, std::string(slice.category)}, nullptr);
  for (const std::uint64_t arrow : {slice.arrow_out, slice.arrow_in}) {
    const int number =
        arrow == 0 ? 0 : arrows_.try_emplace(arrow, arrows_.size() + 1).first->second;
    row->events += ',';
    append_scalar(row->events, std::int64_t{number});
  }
  row->details.resize(std::max(row->details.size(), slice.args.size()));
  for (std::size_t i = 0; i < slice.args.size(); ++i)
    put_pair(*row, slice.args[i], &row->details[i]);
  row->events += ']';
}

void PackedTimeline::end(Track track, Time at) {
  start_event(static_cast<std::uint32_t>(track), at, ",");
}

void PackedTimeline::sample(Counter counter, Time at, double value) {
  Row* row = start_event(static_cast<std::uint32_t>(counter), at, ",[");
  if (row == nullptr) return;
  row->events += ',';
  append_scalar(row->events, value);
  row->events += ']';
}

Time PackedTimeline::time_for(std::size_t events) const {
  Time few;
  Time too_many = std::ranges::max_element(rows_, {}, &Row::latest)->latest;
  while (too_many - few > Time::from_picoseconds(1)) {
    const Time middle = few + (too_many - few) / 2;
    std::size_t count = 0;
    for (const Row& row : rows_) count += row.count_before(middle);
    (count <= events ? few : too_many) = middle;
  }
  return few;
}

void PackedTimeline::narrow_to(Time until) {
  until_ = until;
  events_ = 0;
  for (Row& row : rows_) {
    row.events.resize(row.length_before(until));
    row.index.resize(row.count_before(until));
    events_ += row.index.size();
  }
}

PackedTimeline::Packed PackedTimeline::packed() const {
  Time until = until_;
  for (std::size_t events = events_;; until = time_for(events)) {
    std::string json = "[";
    for (const Row& row : rows_) {
      const std::string_view kept(row.events.data(), row.length_before(until));
      json += fmt::format(R"({}{{{},"events":[{}]}})", json.size() > 1 ? "," : "", row.heading,
                          kept.substr(kept.empty() ? 0 : 1));
    }
    const std::vector<Bytef> bytes = deflated(json += "]");
    if (bytes.size() <= limits_.bytes || events == 0) return {in_base64(bytes), until};
    events = events * limits_.bytes / bytes.size() * 9 / 10;
  }
}

}  // namespace weft::inline core
