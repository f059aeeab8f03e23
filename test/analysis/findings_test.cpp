// What is said of runs whose times are made up, so that each answer can be worked out by hand.

#include "analysis/compare/findings.hpp"

#include <fmt/core.h>

#include "analysis/compare/settings.hpp"
#include "core/json.hpp"
#include "reports/text/findings_text.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

struct MadeUpRun {
  /// One for each key. A default is written in brackets: "(8)".
  std::vector<std::string> values;
  double seconds = 0;
  std::string workload = "kind: training, model: {preset: big}";
  std::string fields = "gpus: 8";
};

/// A sweep's document, with the cases named a, b, c and so on.
struct MadeUpSweep {
  MadeUpSweep(std::vector<std::string> keys, const std::vector<MadeUpRun>& runs) {
    Findings findings(std::move(keys));
    Value& cases = document.set("cases", Value::list());
    for (std::size_t place = 0; const MadeUpRun& run : runs) {
      Value& fields = cases.push(Value::map());
      fields.set("name", std::string(1, static_cast<char>('a' + place)));
      const Value& result = fields.set(
          "result",
          test::yaml(fmt::format("{{step_time_s: {}, scenario: {{workload: {{{}}}}}, {}}}",
                                 run.seconds, run.workload, run.fields)));
      std::vector<ResolvedSetting> settings;
      for (const std::string& value : run.values) {
        const bool is_default = value.starts_with('(');
        settings.push_back({is_default ? value.substr(1, value.size() - 2) : value, !is_default});
      }
      findings.add(place++, settings, &result, work_of(result));
    }
    document.set("findings", findings.conclude());
    for (std::size_t place = 0; Value & fields : cases.children())
      fields.set("settings", findings.settings_of(place++));
  }

  [[nodiscard]] std::string text() const {
    return reports::describe_findings(reports::Data(document));
  }
  [[nodiscard]] std::string of_work(const std::string& field, std::size_t work = 0) const {
    return reports::Data(document).at("findings.works").items().at(work)[field].text();
  }

  Value document = Value::map();
};

std::string work_identity(const std::string& scenario) {
  return identity_of(work_of(test::yaml("{scenario: " + scenario + "}")));
}

}  // namespace

TEST_CASE("findings do not depend on the order in which runs end, even where they tie") {
  const Value result = test::yaml("{step_time_s: 1, gpus: 2}");
  const auto found_in = [&result](std::initializer_list<int> order) {
    Findings findings({"cluster.gpus"});
    for (const int place : order) findings.add(place, {{Value(2 << place)}}, &result, {});
    return to_json(findings.conclude());
  };
  CHECK_THAT(found_in({0, 1, 2}), says("cluster.gpus"));
  CHECK(found_in({2, 0, 1}) == found_in({0, 1, 2}));
}

TEST_CASE("a setting is judged only by runs that differ in nothing else") {
  // From a, which takes 6 s: more pairs give 6/4, and the other routing 6/3, as packing does.
  const MadeUpSweep sweep({"pairs", "routing", "placement"}, {{{"1", "ecmp", "random"}, 6},
                                                              {{"4", "ecmp", "random"}, 4},
                                                              {{"(1)", "adaptive", "random"}, 3},
                                                              {{"(1)", "ecmp", "packed"}, 3.02}});
  CHECK(sweep.text() ==
        "2 cases tie within 1% as the fastest, at 3 s: 'c' and 'd'.\n"
        "The slowest is 'a', at 6 s (2.00 times as long).\n"
        "What matters most is routing, tied with placement.\n"
        "With all else equal, changing routing from adaptive to ecmp or placement from packed to "
        "random makes it take 2.00 times as long.\n"
        "Next is pairs, which makes it take up to 50% longer.\n\n");
}

TEST_CASE("settings that interact are said to") {
  const auto grid = [](double last) {
    return MadeUpSweep({"x", "y"},
                       {{{"1", "1"}, 10}, {{"2", "1"}, 16}, {{"1", "2"}, 11}, {{"2", "2"}, last}});
  };
  // x costs 16/10 where y is 1. Where y is 2 it costs 17.6/11, the same, and y always costs 10%.
  CHECK_THAT(grid(17.6).text(), says("What matters most is x.\n") && says("take 60% longer") &&
                                    says("Next is y, which makes it take up to 10% longer") &&
                                    !says("interact"));
  CHECK_THAT(grid(11).text(),
             says("up to 60% longer") && says("same change of x makes no difference"));
  CHECK_THAT(grid(10.5).text(), says("same change of x saves time"));
  CHECK_THAT(grid(12.1).text(), says("makes it take only 10% longer"));
  CHECK_THAT(grid(11).of_work("effects"),
             says("{settings: [x], faster: 0, slower: 1, most: 1.6, least: 1, pairs: 2}"));
}

TEST_CASE("settings that never change alone get no credit of their own") {
  CHECK_THAT(MadeUpSweep({"x", "y"}, {{{"1", "1"}, 1}, {{"2", "2"}, 2}, {{"3", "3"}, 3}}).text(),
             says("x and y only change together") && !says("matters most"));
  // Only b and c differ in one setting. The step from a, which is the largest, changes both.
  CHECK_THAT(MadeUpSweep({"x", "y"}, {{{"1", "1"}, 1}, {{"2", "2"}, 4}, {{"3", "2"}, 5}}).text(),
             says("Of the settings that can be judged, what matters most is x") &&
                 says("from 2 to 3 makes it take 25% longer") &&
                 says("No two cases differ only in y"));
}

TEST_CASE("a default that follows from a setting is part of that setting's effect") {
  const MadeUpSweep sweep(
      {"transport", "control"},
      {{{"roce", "(dcqcn)"}, 6}, {{"roce", "none"}, 5}, {{"uec", "(nscc)"}, 4}});
  CHECK_THAT(sweep.text(), says("What matters most is transport.") &&
                               says("from uec to roce makes it take 50% longer") &&
                               says("Next is control, which makes it take up to 20% longer"));
}

TEST_CASE("different work is never ranked together") {
  const std::string small = "kind: training, model: {preset: small}";
  const MadeUpSweep sweep({"x"}, {{{"1"}, 9}, {{"2"}, 9.05}, {{"1"}, 3, small}, {{"2"}, 2, small}});
  CHECK(sweep.text() ==
        "The cases do 2 kinds of work, differing in model. "
        "Each kind is ranked by itself.\n\n"
        "model=big:\n  Both cases tie within 1%, at 9 s.\n\n"
        "model=small:\n  The fastest is 'd', at 2 s.\n  The slowest is 'c', at 3 s (50% "
        "longer).\n\n");
}

TEST_CASE("work is what is to be done, and not how or where") {
  const auto training = [](const std::string& more, const std::string& gpus = "8") {
    return work_identity("{cluster: {gpus: " + gpus + "}, workload: {kind: training, " + more +
                         "}}");
  };
  CHECK(training("parallel: {tp: 2}, precision: fp8, micro_batch: 2", "16") ==
        training("placement: random"));
  CHECK(training("model: {layers: 2, hidden: 8}") == training("model: {hidden: 8, layers: 2}"));
  for (const std::string other : {"model: {layers: 3}", "seq_length: 2", "global_batch: 2"})
    CHECK(training(other) != training("micro_batch: 1"));

  const auto of_kind = [](const std::string& workload, const std::string& gpus = "8") {
    return work_identity("{cluster: {gpus: " + gpus + "}, workload: {" + workload + "}}");
  };
  const std::string sum = "kind: collective, op: all_reduce, size: 1GiB";
  CHECK(of_kind(sum) == of_kind("kind: collective, op: all_reduce, size: 1024MiB"));
  CHECK(of_kind(sum) == of_kind(sum + ", gpus: 8", "16"));
  CHECK(of_kind(sum) != of_kind(sum, "16"));
  CHECK(of_kind(sum) != of_kind("kind: collective, op: all_reduce, size: 1GB"));
  CHECK(of_kind(sum) != of_kind("kind: collective, op: alltoall, size: 1GiB"));
  // Each tensor group has the batch, so two groups of four do twice what one of eight does.
  const auto decode = [&](const std::string& tp, const std::string& gpus) {
    return of_kind("kind: inference, batch: 4, parallel: {tp: " + tp + "}", gpus);
  };
  CHECK(decode("4", "4") == decode("8", "8"));
  CHECK(decode("4", "8") != decode("8", "8"));
  CHECK(of_kind("kind: serving, requests: {rate: 20/s}") ==
        of_kind("kind: serving, requests: {rate: 1200/min}"));
  CHECK(of_kind("kind: serving, requests: {rate: 20/s}") !=
        of_kind("kind: serving, requests: {rate: 10/s}"));
}

TEST_CASE("more GPUs may be fastest while fewer do more each") {
  const std::string job = "kind: training, global_batch: 8";
  const MadeUpRun few{{"8"}, 4, job, "gpus: 8, tokens_per_s_per_gpu: 300"};
  CHECK_THAT(
      MadeUpSweep({"gpus"}, {few, {{"16"}, 3, job, "gpus: 16, tokens_per_s_per_gpu: 200"}}).text(),
      says("The fastest is 'b', at 3 s on 16 GPUs.") &&
          says("Each GPU does the most in 'a', at 300 tokens/s per GPU, and the least in 'b'"));
  // With twice the batch there is no time to compare, but still a rate.
  CHECK_THAT(
      MadeUpSweep(
          {"gpus"},
          {few,
           {{"16"}, 5, "kind: training, global_batch: 16", "gpus: 16, tokens_per_s_per_gpu: 240"}})
          .text(),
      says("none is ranked by time") && !says("fastest") && says("Each GPU does the most in 'a'"));
  // Another model's tokens are not the same tokens.
  CHECK_THAT(
      MadeUpSweep(
          {"gpus"},
          {few,
           {{"16"}, 5, job + ", model: {preset: small}", "gpus: 16, tokens_per_s_per_gpu: 900"}})
          .text(),
      !says("Each GPU"));
}

TEST_CASE("what does not fit in memory is never the best") {
  const std::string job = "kind: training";
  const std::string too_large =
      GENERATE("fits_in_memory: false", "jobs: [{fits_in_memory: true}, {fits_in_memory: false}]");
  const MadeUpSweep sweep({"tp"}, {{{"2"}, 1, job, too_large}, {{"4"}, 2, job}, {{"8"}, 3, job}});
  CHECK_THAT(sweep.text(), says("The fastest that fits in memory is 'b', at 2 s") &&
                               says("'a' does not fit in memory"));
  CHECK_THAT(sweep.of_work("effects"), says("most: 1.5,"));
  CHECK_THAT(sweep.text(), says("The slowest is 'c'"));
  CHECK_THAT(
      MadeUpSweep({"tp"}, {{{"2"}, 9, job, too_large}, {{"4"}, 2, job}, {{"8"}, 3, job}}).text(),
      says("The slowest that fits in memory is 'c', at 3 s"));
  CHECK(MadeUpSweep({"tp"}, {{{"2"}, 1, job, too_large}, {{"4"}, 2, job, too_large}}).text() ==
        "No case fits in memory, so none is the best.\n\n");
}

TEST_CASE("a reason is given only from two critical paths") {
  const std::string job = "kind: training";
  // Compute is the largest part of the slower, but dp is what grew: by 1.5 s, against 0.5 s.
  const MadeUpRun slower{
      {"2"}, 6, job, "critical_path_s: {compute: 4, dp: 2}, breakdown_s: {pipeline_bubble: 6}"};
  CHECK_THAT(
      MadeUpSweep({"x"}, {{{"1"}, 4, job, "critical_path_s: {compute: 3.5, dp: 0.5}"}, slower})
          .text(),
      says("spends 1.5 s more on data-parallel communication") && !says("bubble"));
  CHECK_THAT(MadeUpSweep({"x"}, {{{"1"}, 4, job, "breakdown_s: {compute: 4}"}, slower}).text(),
             says("50% longer") && !says("spends"));
}

TEST_CASE("a value is the same however it is spelled") {
  const auto [one, other] =
      GENERATE(table<std::string, std::string>({{"400Gb/s", "50GB/s"},
                                                {"1GiB", "1024MiB"},
                                                {"1KiB", "1024"},
                                                {"1.5us", "1500ns"},
                                                {"0.1s", "100ms"},
                                                {"2d", "48h"},
                                                {"1.2kW", "1200W"},
                                                {"0", "0us"},
                                                {"1e12", "1000000000000"},
                                                {"[{a: 1ms, b: x}]", "[{b: x, a: 1000us}]"}}));
  CHECK(identity_of_setting(test::yaml(one)) == identity_of_setting(test::yaml(other)));
  CHECK(identity_of_setting(test::yaml(one)) != identity_of_setting(test::yaml("400GB/s")));
  CHECK(identity_of_setting("9007199254740993") != identity_of_setting("9007199254740992"));
}

}  // namespace weft::analysis
