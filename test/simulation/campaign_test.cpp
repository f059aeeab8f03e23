#include "simulation/campaign/campaign.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "simulation/campaign/connectivity.hpp"
#include "simulation/planned_step.hpp"
#include "simulation/result_fields.hpp"
#include "test/support/random_cluster.hpp"
#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

constexpr double hour = 3600;

std::string small_training(const std::string& cluster) {
  return "cluster: {preset: ideal, gpus: 16, " + cluster + R"(}
workload: {kind: training, model: {preset: llama3-8b, layers: 2}, seq_length: 1024, global_batch: 16}
)";
}

double step_seconds(const std::string& cluster) {
  return test::simulated(small_training(cluster)).step_time.seconds();
}

/// So many hours of healthy steps, on 16 nodes.
Result run_of(double hours, const std::string& keys, const std::string& cluster = "") {
  const double tokens = std::floor(hours * hour / step_seconds(cluster)) * 16 * 1024;
  const std::string text =
      fmt::format("{}campaign: {{tokens: {}, {}}}", small_training(cluster), tokens, keys);
  return simulate_with_campaign(read_scenario(test::yaml(text)));
}

CampaignResult campaign_of(double hours, const std::string& keys, const std::string& cluster = "") {
  return run_of(hours, keys, cluster).campaign.value_or(CampaignResult());
}

TEST_CASE("without failures a campaign is its steps and its checkpoints") {
  const CampaignResult result = campaign_of(9.5, "checkpoint: {time: 1min, interval: 1h}");
  CHECK(result.times.total() == Approx(9.5 * hour + 10 * 60).epsilon(1e-4));
  CHECK(result.low == Approx(result.high));
  CHECK(result.interruptions == 0);
  CHECK(campaign_of(9.5, "checkpoint: {time: 1min}").times.checkpoints == Approx(60));
}

TEST_CASE("a campaign takes as long as Daly says") {
  struct Case {
    double mtbf;  // of the job
    double checkpoint;
    double restart;
    double interval;
  };
  // From a loss of a few percent to one of most of the time.
  for (const auto& [mtbf, checkpoint, restart, interval] : {Case{24 * hour, 60, 600, hour},
                                                            {hour, 30, 300, 400},
                                                            {hour, 300, 1800, 2 * hour},
                                                            {900, 120, 600, 300}}) {
    CAPTURE(mtbf, checkpoint, restart, interval);
    // Half of the failures are those of GPUs.
    const CampaignResult result =
        campaign_of(500, fmt::format("mtbf: {{gpu: {0}s, node: {0}s}}, checkpoint: {{time: {1}s, "
                                     "interval: {2}s}}, restart_time: {3}s",
                                     32 * mtbf, checkpoint, interval, restart));
    const double daly = mtbf * std::exp(restart / mtbf) *
                        (std::exp((interval + checkpoint) / mtbf) - 1) * 500 * hour / interval;
    CHECK(result.times.total() == Approx(daly).epsilon(0.005));
    CHECK(result.interruptions == Approx(daly / mtbf).epsilon(0.02));
    CHECK(result.failures[FailingPart::gpu] == Approx(result.interruptions / 2).epsilon(0.05));
    CHECK(result.low < daly);
    CHECK(result.high > daly);
  }
}

TEST_CASE("the best interval is Young's where checkpoints are quick, and no other does better") {
  const auto with = [](const std::string& mtbf, const std::string& checkpoint) {
    return campaign_of(2000, "mtbf: {gpu: " + mtbf + "}, checkpoint: {" + checkpoint + "}");
  };
  const CampaignResult rare = with("160h", "time: 20s");
  CHECK(rare.checkpoint_interval == Approx(std::sqrt(2 * 20 * 10 * hour)).epsilon(0.02));
  // Checkpoints and lost work then each take sqrt(20 s / 2 x 10 h).
  CHECK(rare.times.checkpoints / rare.times.useful == Approx(1 / 60.0).epsilon(0.02));
  CHECK(rare.times.lost_work / rare.times.useful == Approx(1 / 60.0).epsilon(0.04));

  const CampaignResult often = with("16h", "time: 10min");
  for (const double factor : {0.7, 1.4}) {
    CHECK(with("16h", fmt::format("time: 10min, interval: {}s", often.checkpoint_interval * factor))
              .times.total() > often.times.total());
  }
}

TEST_CASE("the spread is that of a sum of independent losses") {
  // 200 failures are expected, and each costs 10 min: a deviation of sqrt(200) of those. The middle
  // 80% of a normal distribution spans 2.56 deviations.
  const CampaignResult result = campaign_of(2000, "mtbf: {gpu: 160h}, restart_time: 10min");
  CHECK(result.high - result.low == Approx(2.56 * std::sqrt(200) * 600).epsilon(0.25));
}

TEST_CASE("a job waits for repairs when its spares run out") {
  const auto with_spares = [](const std::string& spares) {
    return campaign_of(3000, "mtbf: {node: 160h}, repair_time: 10h, spares: " + spares).times;
  };
  // With none, each of the 300 failures costs a repair. In general it is Erlang's loss formula, for
  // one repairer more than there are spares and a load of 1: the job waits for 1/2, 1/5 and 1/16.
  for (const auto& [spares, share] : {std::pair{"0", 1 / 2.0}, {"1", 1 / 5.0}, {"2", 1 / 16.0}}) {
    const CampaignTimes times = with_spares(spares);
    CHECK(times.waiting_for_repairs / times.total() == Approx(share).epsilon(0.02));
  }
  CHECK(with_spares("unlimited").waiting_for_repairs == 0);
}

TEST_CASE("a failure with a way round slows the steps until it is repaired") {
  const std::string fabric = "fabric: {planes: 2, reroute_time: 36s}";
  // A NIC that has lost one of its two cables has half its rate. It seldom loses both.
  const double slow = step_seconds(fabric + ", faults: [{link: [node0/nic0, leaf0], speed: 0}]");
  const CampaignResult result = campaign_of(5000, "mtbf: {link: 3200h}, repair_time: 10h", fabric);
  REQUIRE(result.replays == 1);
  CHECK(result.damaged_steps.at(0).step_time.seconds() == Approx(slow));
  // 32 cables that are each dead for 10 h in 3,210, and a stall at each failure.
  const double damaged = 1 - std::pow(3200.0 / 3210, 32);
  const double lost = damaged * (1 - step_seconds(fabric) / slow) + 36 / (100 * hour);
  CHECK(result.times.degraded / result.times.total() == Approx(lost).epsilon(0.03));
  CHECK(result.interruptions < 0.01 * result.failures[FailingPart::link]);
}

TEST_CASE("a dead NIC costs what it does in its own stage of a pipeline") {
  const std::string text = R"(
workload: {kind: training, model: {preset: llama3-70b, layers: 16}, seq_length: 4096, global_batch: 32, parallel: {tp: 8, pp: 2}}
cluster: {preset: h100, gpus: 64, faults: [)";
  const auto with_dead = [&text](int nic) {
    return test::simulated(fmt::format("{}{{nic: {}, speed: 0}}]}}", text, nic)).step_time;
  };
  REQUIRE(with_dead(0) / with_dead(32) > 1.01);
  const Scenario scenario =
      read_scenario(test::yaml(text + "]}\ncampaign: {tokens: 1e11, mtbf: {nic: 50000h}}"));
  std::map<std::string, Time> steps;
  const CampaignResult result =
      simulate_with_campaign(scenario).campaign.value_or(CampaignResult());
  for (const CampaignResult::DamagedStep& step : result.damaged_steps) {
    if (step.dead == 1) steps[step.part] = step.step_time;
  }
  CHECK(steps.at("first-stage NIC") / with_dead(0) == Approx(1).epsilon(0.001));
  CHECK(steps.at("NIC") / with_dead(32) == Approx(1).epsilon(0.001));
}

TEST_CASE("a failure with no way round stops the job, and sets the interval") {
  // 16 NICs, their 16 cables and one leaf, which takes all the nodes with it.
  const std::string keys =
      "mtbf: {nic: 640h, link: 640h, switch: 20h}, checkpoint: {time: 20s}, repair_time: 1h";
  const CampaignResult result = campaign_of(1000, keys);
  CHECK(result.interruptions == Approx(result.times.total() / (10 * hour)).epsilon(0.03));
  CHECK(result.checkpoint_interval == Approx(1200).epsilon(0.02));
  CHECK(result.replays == 0);
  const CampaignResult few = campaign_of(1000, keys + ", spares: 8");
  CHECK(few.times.waiting_for_repairs ==
        Approx(few.failures[FailingPart::network_switch] * hour).epsilon(0.01));
  // No spare makes up for the link between two sites.
  const CampaignResult apart = campaign_of(1000, "mtbf: {link: 1000h}, repair_time: 5h",
                                           "sites: {count: 2, bandwidth: 50GB/s, latency: 1us}");
  CHECK(apart.times.waiting_for_repairs == Approx(5 * hour).epsilon(0.15));
}

TEST_CASE("the interval allows for interruptions that take two failures") {
  const CampaignResult result = campaign_of(
      2000, "mtbf: {link: 100h}, repair_time: 10h, checkpoint: {time: 5s}", "fabric: {planes: 2}");
  const double between = result.times.total() / result.interruptions;
  REQUIRE(between < 100 * hour);
  CHECK(result.checkpoint_interval == Approx(std::sqrt(2 * 5 * between)).epsilon(0.03));
}

TEST_CASE("as many switches fail as the cluster has, under any routing") {
  // Four leaves, whose 16 uplinks fill two spines of eight ports.
  for (const std::string routing : {"adaptive", "ecmp", "dmodk"}) {
    CAPTURE(routing);
    const CampaignResult result =
        campaign_of(1000, "mtbf: {switch: 100h}, repair_time: 1s",
                    "fabric: {ports_per_leaf: 4, radix: 8, routing: " + routing + "}");
    CHECK(result.failures[FailingPart::network_switch] ==
          Approx(6 * result.times.total() / (100 * hour)).epsilon(0.02));
  }
  // Four rails of four NICs fill two switches.
  const CampaignResult rails =
      campaign_of(1000, "mtbf: {switch: 100h}, repair_time: 1s",
                  "gpus_per_node: 4, nics_per_node: 4, fabric: {kind: rail_only, radix: 8}");
  CHECK(rails.failures[FailingPart::network_switch] ==
        Approx(2 * rails.times.total() / (100 * hour)).epsilon(0.02));
}

TEST_CASE("a campaign warns of failures that cannot happen, or cost nothing") {
  const std::string torus = "fabric: {kind: torus, built_in_routers: true}";
  CHECK_THAT(run_of(1, "mtbf: {switch: 1h}", torus).warnings.at(0),
             says("mtbf.switch could not have mattered"));
  CHECK_THAT(run_of(10, "mtbf: {gpu: 16h}").warnings.at(0), says("give campaign.checkpoint.time"));
  CHECK(run_of(10, "mtbf: {gpu: 16h, link: 99h}, restart_time: 1s").warnings.empty());
}

TEST_CASE("the tokens of a campaign pay for all its time") {
  const auto joules = [](const std::string& campaign) {
    const Scenario scenario =
        read_scenario(test::yaml(small_training("power: {gpu: 500W}") + campaign));
    return std::stod(result_fields(scenario, simulate_with_campaign(scenario))
                         .find("energy_per_token_j")
                         ->text());
  };
  CHECK(joules("") == Approx(16 * 500 * step_seconds("") / (16 * 1024)));
  CHECK(joules("campaign: {tokens: 1e12, checkpoint: {time: 1s, interval: 4s}}") ==
        Approx(1.25 * joules("")).epsilon(1e-4));
  CHECK(joules("campaign: {tokens: 1e12, spares: 8}") == Approx(1.5 * joules("")));
}

TEST_CASE("a fault that would hold in only some of a campaign's steps is refused") {
  for (const std::string times : {"until: 20s", "at: 1h", "until: 1ms, every: 1h"}) {
    CHECK_THROWS_WITH(
        run_of(1, "restart_time: 1min", "faults: [{gpu: 3, speed: 0.5, " + times + "}]"),
        says("in a campaign a fault holds in every step"));
  }
  CHECK(run_of(1, "restart_time: 1min", "faults: [{gpu: 3, speed: 0.5, until: 1ms, every: 2ms}]")
            .campaign);
}

TEST_CASE("campaigns that make no sense are refused") {
  CHECK_THROWS_WITH(campaign_of(100, "mtbf: {gpu: 10min}, restart_time: 1h"),
                    says("more than 5,000,000 failures"));
  CHECK_THROWS_WITH(campaign_of(1, "checkpoint: {interval: 1ms}"), says("less than one step"));
  CHECK_THROWS_WITH(campaign_of(1, "mtbf: {gpu: 50000}"), says("has no unit"));
  CHECK_THROWS_WITH(
      read_scenario(test::yaml("cluster: {preset: ideal, gpus: 2}\ncampaign: {tokens: 1}\n"
                               "workload: {kind: collective, op: reduce, size: 8}")),
      says("of kind 'training'"));
}

TEST_CASE("damage to a folded step costs about what it does when the step is planned again") {
  const std::string scenario = R"(
workload: {kind: training, model: {preset: llama3-70b, layers: 8}, seq_length: 4096, global_batch: 64, parallel: {tp: 8, pp: 2}, placement: spread}
cluster: {preset: h100, gpus: 256, fabric: {ports_per_leaf: 8, oversubscription: 2}, faults: [)";
  using Target = topology::Fault::Target;
  std::vector<Time> estimates;
  const auto estimate = [&estimates](const PlannedStep& planned, Result& /*result*/) {
    const topology::Fault nic{.target = Target::nic, .index = 9, .speed = 0};
    const LinkId uplinks =
        planned.planning()
            .planner.fabric()
            .links_of({.target = Target::link, .names = {"leaf0", "spine-group0"}})
            .at(0);
    const topology::Fault quarter{.target = Target::link_id, .index = uplinks, .speed = 0.75};
    for (const topology::Fault& fault : {nic, quarter})
      estimates.push_back(planned.time_with({&fault, 1}).value_or(Time()));
  };
  const Time healthy = test::simulated(scenario + "]}", {.after_replay = estimate}).step_time;
  for (std::size_t i = 0; const std::string part : {"nic: 9", "link: [leaf0, spine0]"}) {
    const Time exact = test::simulated(scenario + "{" + part + ", speed: 0}]}").step_time;
    CAPTURE(part);
    REQUIRE(exact / healthy > 1.05);
    CHECK((estimates.at(i++) - healthy) / (exact - healthy) == Approx(1).epsilon(0.1));
  }
}

/// The nodes outside the largest piece of the network, found by flooding all of it.
int nodes_cut_off(const topology::Fabric& fabric, const std::set<LinkId>& dead) {
  const topology::Graph& graph = fabric.graph();
  const int nodes = fabric.cluster().nodes();
  std::vector<int> piece(nodes + graph.vertices.size());
  std::iota(piece.begin(), piece.end(), 0);
  const auto point = [&](topology::VertexId id) {
    return graph.vertices[id].node >= 0 ? graph.vertices[id].node : nodes + id;
  };
  for (LinkId id = 0; id < std::ssize(graph.links); id += 2) {
    const topology::Link& link = graph.links[id];
    if (link.kind == topology::LinkKind::network && !dead.contains(id))
      std::ranges::replace(piece, int{piece[point(link.from)]}, int{piece[point(link.to)]});
  }
  std::ptrdiff_t largest = 0;
  for (int node = 0; node < nodes; ++node)
    largest = std::max(largest, std::count(piece.begin(), piece.begin() + nodes, piece[node]));
  return nodes - static_cast<int>(largest);
}

TEST_CASE("a search round the damage finds the nodes that a flood of the whole network does") {
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp): the test must repeat
  int cuts = 0;
  for (int trial = 0; trial < 60; ++trial) {
    topology::Cluster cluster =
        read_setting(test::yaml("cluster: " + test::random_graph_cluster(random, 12))).cluster;
    cluster.faults.clear();
    const topology::Fabric fabric(cluster);
    Connectivity connectivity(fabric, std::vector<bool>(cluster.nodes(), true));
    std::set<LinkId> dead;
    for (int failure = 0; failure < 12; ++failure) {
      std::vector<LinkId> lost;
      for (LinkId id = 0; id < std::ssize(fabric.graph().links); id += 2) {
        if (fabric.link(id).kind == topology::LinkKind::network && random() % 6 == 0)
          lost.push_back(id);
      }
      std::set<LinkId> all = dead;
      all.insert(lost.begin(), lost.end());
      const int expected = nodes_cut_off(fabric, all);
      const int found = connectivity.lose(lost);
      CAPTURE(trial, failure);
      // Where no two nodes are left together, one that has no cable at all is no place to go on
      // from.
      CHECK((found == expected || (found == cluster.nodes() && expected == found - 1)));
      cuts += expected > 0 ? 1 : 0;
      if (found > 0) connectivity.regain(lost);
      if (found == 0) dead = all;
    }
  }
  CHECK(cuts > 100);
}

}  // namespace
}  // namespace weft::simulation
