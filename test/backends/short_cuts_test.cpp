#include <random>

#include <fmt/core.h>

#include "backends/replay/sample.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "simulation/session.hpp"
#include "test/support/command_line.hpp"
#include "test/support/ideal_flows.hpp"

namespace weft::backends {
namespace {

class RandomStep {
 public:
  RandomStep(unsigned seed, bool pooled) : random_(seed), pooled_(pooled) {}

  std::string scenario() {
    const int kind = pick({0, 0, 0, 1, 1, 2});
    std::string work = kind == 1 ? program() : training();
    if (kind == 2) {
      const int first = gpus_;
      const std::string second = program();
      work = fmt::format(
          "jobs: [{{name: a, gpus: {}, workload: {}}}, {{name: b, gpus: {}, workload: {}{}}}]",
          first, work, gpus_, second, any_of({"", ", after: a", ", start: 3ms"}));
      gpus_ = (first + 7) / 8 * 8 + (gpus_ + 7) / 8 * 8;
    }
    return cluster() + (kind == 2 ? work : "workload: " + work);
  }

 private:
  int pick(std::initializer_list<int> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string any_of(std::initializer_list<std::string> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string training() {
    const int tp = pick({1, 2, 4, 8});
    const int pp = pick({1, 2, 4});
    const int dp = pick({2, 3, 4, 8});
    const int ep = dp % 2 == 0 ? pick({1, 2, dp}) : 1;
    const int vp = pp > 1 ? pick({1, 2}) : 1;
    gpus_ = tp * pp * dp;
    return fmt::format(
        "{{kind: training, model: {{preset: {}, layers: 8}}, seq_length: 2048, micro_batch: 1, "
        "global_batch: {}, parallel: {{tp: {}, pp: {}, vp: {}, ep: {}}}, overlap: [{}{}{}]{}}}",
        ep > 1 ? "mixtral-8x7b" : "llama3-8b", dp * pp, tp, pp, vp, ep,
        any_of({"", "grad_reduce, param_gather, "}), tp > 1 ? any_of({"", "tp, "}) : "",
        vp > 1 ? "p2p" : "", ep > 1 ? any_of({"", ", moe: {skew: 0.3}"}) : "");
  }

  /// Pairs and blocks of ranks meet often, beside traffic that shares their links.
  std::string program() {
    const int block = pick({4, 8, 16});
    gpus_ = block * pick({2, 3, 4});
    std::vector<std::string> pairs;
    std::vector<std::string> blocks;
    for (int first = 0; first < gpus_; first += 2) {
      pairs.push_back(fmt::format("'{}-{}'", first, first + 1));
      if (first % block == 0) blocks.push_back(fmt::format("'{}-{}'", first, first + block - 1));
    }
    return fmt::format(
        "{{kind: program, groups: {{pair: [{0}], block: [{1}]}}, programs: [{{ranks: 0-{2}, ops: ["
        "{{compute: {3}us, stream: far}}, {{all_reduce: 64MiB, stream: far, pressure: 0.1}}, "
        "{{repeat: 3, ops: [{{repeat: 4, ops: [{{all_gather: {4}MiB, group: pair, stream: near, "
        "pressure: 0.2}}, {{compute: 70us}}, {{all_reduce: 2MiB, group: pair}}, {{compute: 30us}}, "
        "{{alltoall: 4MiB, group: block}}]}}, {{send: 8MiB, to: self+{5}, stream: out{6}}}, "
        "{{receive: 8MiB, from: self-{5}, stream: in, pressure: 0.05}}]}}]}}]}}",
        join(pairs), join(blocks), gpus_ - 1, random_() % 2000, pick({1, 8, 32}), pick({1, block}),
        any_of({"", ", buffered: true"}));
  }

  std::string cluster() {
    const auto gpu = random_() % gpus_;
    const std::string fault =
        any_of({"", "", "", fmt::format("{{gpu: {}, speed: 0.7}}", gpu), "{nic: 0, speed: 0.4}",
                "{nic: 1, speed: 0}", fmt::format("{{gpu: {}, speed: 0.5, at: 1ms}}", gpu)});
    return fmt::format(
        "cluster: {{preset: h100, gpus: {}, gpus_per_node: {}, nics_per_node: {}, "
        "nodes_per_domain: "
        "{}, faults: [{}], fabric: {{kind: {}, routing: {}, ports_per_leaf: {}, radix: 8, planes: "
        "{}, oversubscription: {}}}}}\n",
        gpus_, pick({4, 8}), pick({2, 4}), pick({1, 1, 2}), fault,
        any_of({"rail_optimized", "fat_tree"}),
        pooled_ ? "adaptive" : any_of({"adaptive", "ecmp", "ecmp", "dmodk"}), pick({2, 3, 4}),
        pick({1, 1, 2}), pick({1, 2, 4}));
  }

  std::mt19937 random_;
  bool pooled_;
  int gpus_ = 0;
};

simulation::Result run_with(const std::string& text, const Settings& settings) {
  simulation::Scenario scenario = simulation::read_scenario(test::yaml(text));
  scenario.simulation = settings;
  return simulation::Session(scenario).run(step_of(scenario), {.explain_shortfalls = false});
}

/// By what it is: how often it ran, and the seconds of all its runs.
std::map<std::string, std::pair<std::int64_t, double>> transfers_of(const Measures& result) {
  std::map<std::string, std::pair<std::int64_t, double>> all;
  for (const TransferSummary& each : result.transfers) {
    all[fmt::format("{} {} {} {} {} {} {}", each.group, each.operation, each.size.count(),
                    each.ranks, each.algorithm, each.protocol, each.channels)] = {
        each.count, each.time.seconds()};
  }
  return all;
}

void require_same(const simulation::Result& quick, const simulation::Result& exact) {
  constexpr double rounding = 1e-6;
  REQUIRE(quick.step_time / exact.step_time == Approx(1).epsilon(rounding));
  Time sum;
  for (std::size_t i = 0; i < workload::part_names.size(); ++i) {
    const auto part = static_cast<workload::Part>(i);
    sum += quick.breakdown[part];
    CAPTURE(i);
    CHECK((quick.critical_path[part] - exact.critical_path[part]) / exact.step_time ==
          Approx(0).margin(rounding));
    REQUIRE((quick.breakdown[part] - exact.breakdown[part]) / exact.step_time ==
            Approx(0).margin(rounding));
  }
  REQUIRE(sum == quick.step_time);
  REQUIRE(quick.tiers.size() == exact.tiers.size());
  for (std::size_t tier = 0; tier < exact.tiers.size(); ++tier)
    REQUIRE(quick.tiers[tier].bytes == Approx(exact.tiers[tier].bytes).epsilon(rounding));
  for (std::size_t job = 0; job < exact.jobs.size(); ++job)
    REQUIRE(quick.jobs[job].end / exact.jobs[job].end == Approx(1).epsilon(rounding));
  const auto transfers = transfers_of(quick);
  REQUIRE(transfers.size() == exact.transfers.size());
  for (const auto& [name, figures] : transfers_of(exact)) {
    CAPTURE(name);
    REQUIRE(transfers.at(name).first == figures.first);
    REQUIRE(transfers.at(name).second == Approx(figures.second).epsilon(10 * rounding));
  }
}

}  // namespace

TEST_CASE("short cuts change no result, folded or not") {
  int spared_runs = 0;
  for (unsigned seed = 0; seed < 240; ++seed) {
    const std::string text = RandomStep(seed, seed % 3 == 0).scenario();
    const Backend backend = seed % 8 == 7 ? Backend::analytical : Backend::flow;
    CAPTURE(seed, text);
    const auto exact = run_with(text, {.backend = backend, .fold = false, .exact = true});
    const auto unfolded = run_with(text, {.backend = backend, .fold = false, .eager = true});
    require_same(unfolded, exact);
    require_same(run_with(text, {.backend = backend, .eager = true}), exact);
    if (3 * unfolded.events < 2 * exact.events) ++spared_runs;
  }
  // Or no ranks would have been in step.
  CHECK(spared_runs > 30);
}

TEST_CASE("the classes of a sample lie within those of colour refinement") {
  int samples = 0;
  int with_groups_left_out = 0;
  for (unsigned seed = 0; seed < 160; ++seed) {
    const std::string text = RandomStep(seed, true).scenario();
    CAPTURE(seed, text);
    const simulation::Scenario scenario = simulation::read_scenario(test::yaml(text));
    const Settings settings{.eager = true};
    simulation::Session session(scenario, settings);
    const Planning planning{session.planner_of_steps(), settings};
    std::vector<Code> codes;
    for (const workload::Program& program : scenario.workload.programs)
      codes.push_back(compile(program, false));
    const Step step = step_of(scenario);
    const auto sample =
        wire_sample(step, planning, codes, [](const Wiring&) { return std::vector<int>(); });
    if (!sample) continue;
    ++samples;
    const Wiring whole = wire(step, planning, codes);
    if (sample->wiring.meetings.size() < whole.meetings.size()) ++with_groups_left_out;
    const std::optional<Symmetry> oracle = find_symmetry(whole, codes);
    REQUIRE(oracle);
    for (const auto things : {&Symmetry::ranks, &Symmetry::links}) {
      const Partition& own = sample->symmetry.*things;
      const std::vector<int>& coarsest = ((*oracle).*things).class_of;
      std::vector<int> by_example;
      for (const int id : own.class_of) by_example.push_back(coarsest[own.first_member[id]]);
      REQUIRE(by_example == coarsest);
    }
  }
  CHECK(samples > 25);
  CHECK(with_groups_left_out > 20);
}

TEST_CASE("a large step has the same trace and result with short cuts") {
  const test::TemporaryFolder folder;
  // The first is sampled, and in the second squads run ahead.
  for (const auto& [gpus, more] : {std::pair(4096, "faults: [{gpu: 9, speed: 0.9}]"),
                                   std::pair(512, "fabric: {routing: ecmp}")}) {
    const std::string scenario = folder.write("step.yaml", fmt::format(R"(
cluster: {{preset: h100, gpus: {}, {}}}
workload: {{kind: training, model: {{preset: llama3-70b, layers: 16}}, seq_length: 4096,
           micro_batch: 1, global_batch: {}, parallel: {{tp: 8, pp: 4}}}})",
                                                                       gpus, more, gpus / 2));
    const auto run = [&](const std::string& exact, const std::string& trace) {
      std::vector<std::string> words{"run", scenario, "--json", "--set",
                                     "simulation.exact=" + exact};
      if (!trace.empty())
        words.insert(words.end(), {"--trace", folder.path(trace), "--trace-ranks", "3,300"});
      const test::Outcome outcome = test::weft(words);
      REQUIRE(outcome.status == 0);
      return outcome.json().find("step_time_s")->text();
    };
    CHECK(std::stod(run("true", "exact.json")) ==
          Approx(std::stod(run("false", ""))).epsilon(1e-9));
    CHECK(run("false", "quick.json") == run("false", ""));
    CHECK((read_text_file(folder.path("quick.json")) == read_text_file(folder.path("exact.json"))));
  }
}

TEST_CASE("a burst of flows ends within a thousandth of the exact times, in fewer events") {
  const test::TemporaryFolder folder;
  constexpr int hosts = 36;
  const std::array fabrics{"{}", "{ports_per_leaf: 6, oversubscription: 3, routing: ecmp}",
                           "{kind: torus, routing: ecmp}"};
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::string rows = "src,dst,bytes,start_s\n";
    for (int pair = 0; pair < hosts * hosts; ++pair) {
      if (pair / hosts == pair % hosts) continue;
      rows +=
          fmt::format("{},{},{},{}\n", pair / hosts, pair % hosts, 100'000 + random() % 9'900'000,
                      seed % 2 == 1 && random() % 3 == 0 ? 0.0005 : 0);
    }
    const std::string text = fmt::format(
        "cluster: {{preset: ideal, gpus: {}, fabric: {}}}\nworkload: {{kind: flows, file: '{}'}}",
        hosts, fabrics.at(seed / 2), folder.write("flows.csv", rows));
    const simulation::Result exact = test::simulated(text + "\nsimulation: {exact: true}");
    const simulation::Result quick = test::simulated(text);
    double worst = 0;
    for (std::size_t flow = 0; flow < exact.flow_finish.size(); ++flow)
      worst = std::max(worst, std::abs(quick.flow_finish[flow] / exact.flow_finish[flow] - 1));
    CHECK(worst < 1e-3);
    CHECK(quick.events < exact.events);
  }
}

TEST_CASE("an incast of nearly equal flows ends when its bytes have passed the link") {
  std::string rows;
  double bytes = 0;
  for (int flow = 0; flow < 500; ++flow) {
    const int size = flow == 0 ? 500'000 : flow == 499 ? 1'020'000 : 1'000'000 + flow / 250 * flow;
    rows += fmt::format("{},0,{},0\n", 1 + flow % 7, size);
    bytes += size;
  }
  const double ms = bytes / 50e6;
  CHECK(test::flows_ms("gpus: 8", rows) == Approx(ms).epsilon(1e-3));
  // Any lag would be caught by a fault just after the end, or by a newcomer.
  const std::string fault = fmt::format("{{nic: 0, speed: 0, at: {}ms, until: 1s}}", ms + 1e-5);
  CHECK(test::flows_ms("gpus: 8, faults: [" + fault + "]", rows) == Approx(ms).epsilon(1e-9));
  CHECK(test::flows_ms("gpus: 8", rows + fmt::format("1,0,50,{}\n", ms / 1e3)) ==
        Approx(ms + 1e-6).epsilon(1e-9));
}

TEST_CASE("ranks that keep falling into step and out again leave no events behind") {
  const auto events = [](int passes) {
    return run_with(fmt::format(R"(
cluster: {{preset: h100, gpus: 8}}
workload:
  kind: program
  programs:
    - ranks: 0-7
      ops:
        - {{delay: 10s, stream: side}}
        - {{repeat: {}, ops: [{{all_reduce: 1MiB}}, {{all_reduce: 1MiB}}, {{copy_to_host: 1KiB}}]}})",
                                passes),
                    {.fold = false, .eager = true})
        .events;
  };
  // In each pass: two collectives, and for each rank its wait for the engine and a copy's two
  // events. The squad is woken once or twice.
  CHECK(events(200) - events(100) <= 100 * (2 + 8 * 3 + 4));
}

}  // namespace weft::backends
