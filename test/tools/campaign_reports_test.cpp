#include "test/tools/sweeping.hpp"

namespace weft::test {
namespace {

const std::string scenario = R"(
  cluster: {preset: ideal, gpus: 2}
  workload: {kind: training, model: {preset: llama3-8b, layers: 2}, seq_length: 1024, global_batch: 2}
  campaign: {tokens: 1e12, checkpoint: {time: 1h, interval: 1h}}
)";

TEST_CASE("Campaigns are ranked by their time to train, and not by their step") {
  const StudyBench bench("scenario:" + scenario + R"(cases:
  - {name: quick_step, set: {}}
  - {name: quick_run, set: {campaign.checkpoint.time: 0s, cluster.nic_bandwidth: 390Gb/s}}
)");
  CHECK_THAT(bench.sweep().out, says("To train") && says("50.0%") && says("100.0%"));
  CHECK_THAT(read_text_file(bench.path("out/report.html")),
             says("The fastest is <a href=\"#case-1\"><code>quick_run</code></a>, training in"));
}

TEST_CASE("Campaigns with equal steps are told apart by compare") {
  const StudyBench bench("");
  bench.put("run.yaml", scenario);
  for (const std::string time : {"1h", "0s"}) {
    bench.put(time + ".json", weft({"run", bench.path("run.yaml"), "--json", "--set",
                                    "campaign.checkpoint.time=" + time})
                                  .out);
  }
  CHECK_THAT(weft({"compare", bench.path("1h.json"), bench.path("0s.json")}).out,
             says("time to train") && says("+50.0 points") && !says("told apart"));
}

TEST_CASE("The rank programs of a campaign's step can be run") {
  const StudyBench bench("");
  bench.put("run.yaml", scenario);
  weft({"run", bench.path("run.yaml"), "--export-program", bench.path("program.yaml")});
  CHECK_THAT(weft({"run", bench.path("program.yaml")}).out, says("Step time"));
}

}  // namespace
}  // namespace weft::test
