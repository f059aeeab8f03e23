#include "workload/serving/requests.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/lognormal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <fmt/format.h>

#include "core/hash.hpp"
#include "core/key_types.hpp"
#include "core/text.hpp"
#include "workload/serving/request_trace.hpp"

namespace weft::workload {
namespace {

// Boost's distributions give the same numbers under every standard library.
using Random = std::mt19937_64;

constexpr double longest_span_seconds = 90 * 86'400;
/// Each may be a step of its own, and this many take some hours.
constexpr double most_output_tokens = 1e11;

struct Lengths {
  std::optional<int> least;
  std::optional<int> most;
  std::optional<double> mean;
  std::optional<double> deviation;

  [[nodiscard]] int draw(Random& random) const {
    const int low = least.value_or(1);
    const int high = most.value_or(max_request_tokens);
    if (!mean || !deviation) return boost::random::uniform_int_distribution(low, high)(random);
    const double variance = std::log1p(std::pow(*deviation / *mean, 2));
    const double drawn = boost::random::lognormal_distribution(std::log(*mean) - variance / 2,
                                                               std::sqrt(variance))(random);
    return static_cast<int>(std::lround(std::clamp<double>(drawn, low, high)));
  }
};

struct LengthKeys : KeysOf<Lengths> {
  LengthKeys() {
    add("min", type::integer(1, max_request_tokens), "The least", &Lengths::least);
    add("max", type::integer(1, max_request_tokens), "The most", &Lengths::most);
    add("mean", type::number(1, max_request_tokens),
        "Of a log-normal distribution, in place of a uniform one. Then min and max clip it",
        &Lengths::mean);
    add("deviation", type::number(0, max_request_tokens), "Its standard deviation",
        &Lengths::deviation);
  }
};

Type<Lengths> lengths_type() {
  const auto read = [](const Field& given) {
    if (!given.is_map()) {
      const int tokens = given.integer(1, max_request_tokens);
      return Lengths{tokens, tokens};
    }
    const Lengths lengths = keys_of<LengthKeys>().read(given);
    if (lengths.mean ? !lengths.deviation : lengths.deviation || !lengths.least || !lengths.most)
      given.fail("give min and max, or mean and deviation");
    if (lengths.least && lengths.most && *lengths.least > *lengths.most)
      given.fail("min is above max");
    return lengths;
  };
  return {{form::any_of(
              {type::integer(1, max_request_tokens).traits.form, form::section<LengthKeys>()})},
          read};
}

double parse_request_rate(const std::string& text) {
  if (const double rate = count_per_second(text).value_or(0); rate > 0) return rate;
  throw InputError(
      fmt::format("'{}' is not a rate above zero, such as 20/s, 1200/min or 5e4/h", text));
}

struct PrefixKeys : KeyTable {
  Key<int> tokens = add("tokens", type::integer(1, max_request_tokens).required(),
                        "The first tokens of each prompt, which are among its `input`");
  Key<int> groups = add("groups", type::integer(1).or_else(1), "How many different ones there are");
};

struct RequestKeys : KeyTable {
  Key<int> count =
      add("count", type::integer(1, max_requests), "How many; of a trace, its first so many");
  Key<double> rate =
      add("rate",
          Type<double>{{form::pattern(R"(^[0-9.eE+-]+ */ *(s|min|h)$)", "a rate, such as 20/s")},
                       [](const Field& given) { return given.parsed(parse_request_rate); }},
          "Of arrivals in an open loop, on average, such as 20/s, 1200/min or 5e4/h. A trace is "
          "stretched to it");
  Key<double> gap_deviation =
      add("gap_deviation", type::number(0, 10),
          "The standard deviation of the gaps between arrivals, which are gamma-distributed, over "
          "their mean: 0 is regular, 1 is Poisson, 3 is bursty; by default 1");
  Key<int> concurrency = add("concurrency", type::integer(1, max_requests),
                             "Requests outstanding at once, in a closed loop. A trace then gives "
                             "only its lengths and prefixes");
  Key<std::string> file =
      add("file", type::path(), "A trace, in Azure's, Mooncake's or BurstGPT's format");
  Key<Lengths> input = add("input", lengths_type(), "Tokens in a prompt");
  Key<Lengths> output = add("output", lengths_type(), "Tokens in an answer");
  Key<Field> shared_prefix =
      add("shared_prefix", type::section<PrefixKeys>(), "What prompts have in common");
};

void draw_prefixes(const Field& section, Random random, Requests& requests) {
  const auto& keys = keys_of<PrefixKeys>();
  requests.prefix_tokens = keys.tokens.read(section);
  boost::random::uniform_int_distribution group(0, keys.groups.read(section) - 1);
  for (Request& request : requests.all) {
    if (request.input < requests.prefix_tokens)
      section[keys.tokens].fail(
          fmt::format("a prompt has only {}", counted(request.input, "token")));
    request.first_prefix = static_cast<int>(requests.prefix_ids.size());
    request.prefixes = 1;
    requests.prefix_ids.push_back(group(random));
  }
}

/// Arrivals, lengths and prefixes each have a generator, so that changing one leaves the others.
RequestTrace draw_requests(const Field& section, std::uint64_t seed) {
  const auto& keys = keys_of<RequestKeys>();
  const auto generator = [seed](int purpose) { return Random(hash_of(seed, purpose)); };
  RequestTrace drawn;
  drawn.requests.all.resize(keys.count.read(section));
  drawn.seconds.resize(drawn.requests.all.size());
  for (const auto& [key, member, purpose] : {std::tuple(&keys.input, &Request::input, 0),
                                             std::tuple(&keys.output, &Request::output, 1)}) {
    const Lengths lengths = key->read(section);
    Random random = generator(purpose);
    for (Request& request : drawn.requests.all) request.*member = lengths.draw(random);
  }
  if (const auto prefix = keys.shared_prefix.read_if_given(section))
    draw_prefixes(*prefix, generator(2), drawn.requests);

  const std::optional<double> rate = keys.rate.read_if_given(section);
  if (!rate) {
    if (section[keys.gap_deviation].present())
      section[keys.gap_deviation].fail("this needs a rate");
    return drawn;
  }
  const double variance = std::pow(keys.gap_deviation.read(section, 1), 2);
  Random random = generator(3);
  for (std::size_t i = 1; i < drawn.seconds.size(); ++i) {
    const double gap =
        variance < 1e-12 ? 1 : boost::random::gamma_distribution(1 / variance, variance)(random);
    drawn.seconds[i] = drawn.seconds[i - 1] + gap / *rate;
  }
  return drawn;
}

RequestTrace replay_requests(const Field& section) {
  const auto& keys = keys_of<RequestKeys>();
  for (const std::string_view key :
       Field::Names{keys.input, keys.output, keys.shared_prefix, keys.gap_deviation}) {
    if (section[key].present())
      section[key].fail("a trace says this itself; leave out one of the two");
  }
  RequestTrace trace = read_request_trace(keys.file.read(section));
  const auto rows = static_cast<int>(trace.seconds.size());
  const int count = keys.count.read_if_given(section).value_or(rows);
  if (count > rows) section[keys.count].fail("the trace has only " + counted(rows, "request"));
  trace.requests.all.resize(count);
  trace.seconds.resize(count);
  if (const auto rate = keys.rate.read_if_given(section); rate && count > 1) {
    const double span = trace.seconds.back();
    if (span == 0) section[keys.rate].fail("the trace's requests all arrive at once");
    for (double& seconds : trace.seconds) seconds *= (count - 1) / *rate / span;
  }
  return trace;
}

}  // namespace

std::string Requests::describe() const {
  double input = 0;
  double output = 0;
  for (const Request& request : all) {
    input += request.input;
    output += request.output;
  }
  const auto count = static_cast<double>(all.size());
  const double span = all.back().arrival.seconds();
  std::string pace =
      span > 0 ? fmt::format(" at {:.4g} a second", (count - 1) / span) : ", all at once";
  if (concurrency > 0)
    pace = fmt::format(", {} at a time",
                       with_commas(std::min<std::int64_t>(concurrency, std::ssize(all))));
  return fmt::format("{}{}, with {} in and {} out on average", counted(std::ssize(all), "request"),
                     pace, counted(std::llround(input / count), "token"),
                     with_commas(std::llround(output / count)));
}

Type<Field> requests_type() {
  return type::section<RequestKeys>();
}

Requests read_requests(const Field& section, std::uint64_t seed) {
  const auto& keys = keys_of<RequestKeys>();
  const int concurrency = keys.concurrency.read_if_given(section).value_or(0);
  if (concurrency > 0 && section[keys.rate].present())
    section[keys.rate].fail("give a rate or a concurrency, not both");
  auto [requests, seconds] =
      section[keys.file].present() ? replay_requests(section) : draw_requests(section, seed);
  requests.concurrency = concurrency;
  if (concurrency == 0 && seconds.back() > longest_span_seconds) {
    section.fail(fmt::format(
        "they arrive over {:.4g} days, and the limit is 90; lower the count or raise the rate",
        seconds.back() / 86'400));
  }
  double output = 0;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    if (concurrency == 0) requests.all[i].arrival = Time::from_seconds(seconds[i]);
    output += requests.all[i].output;
  }
  if (output > most_output_tokens)
    section.fail(fmt::format("their answers have {:.3g} tokens, and the limit is {:.0e}", output,
                             most_output_tokens));
  return std::move(requests);
}

}  // namespace weft::workload
