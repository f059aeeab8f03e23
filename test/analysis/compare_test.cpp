#include "core/json.hpp"
#include "core/text.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

class Results {
 public:
  /// Saves what a command prints under --json, and returns the path.
  std::string of(std::vector<std::string> words) {
    words.emplace_back("--json");
    const test::Outcome outcome = test::weft(words);
    REQUIRE(outcome.status == 0);
    return holding(outcome.out);
  }

  std::string of_run(const std::vector<std::string>& assignments = {}) {
    std::vector<std::string> words{"run", "examples/llama3-70b.yaml",
                                   "--set=workload.global_batch=8"};
    for (const std::string& assignment : assignments) words.push_back("--set=" + assignment);
    return of(words);
  }

  std::string holding(const std::string& text) {
    return folder_.write(std::to_string(++files_) + ".json", text);
  }

  std::string with_fields(const std::string& fields) {
    return holding(R"({"weft_version": "9.0", "scenario": {}, )" + fields + "}");
  }

 private:
  test::TemporaryFolder folder_;
  int files_ = 0;
};

Value compare(std::vector<std::string> files) {
  files.insert(files.begin(), {"compare", "--json"});
  const test::Outcome outcome = test::weft(files);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return from_json(outcome.out);
}

std::string labels_of(const Value& comparison) {
  std::vector<std::string> labels;
  for (const Value& result : comparison.find("results")->children()) {
    labels.push_back(result.find("label")->text());
  }
  return join(labels, " | ");
}

}  // namespace

TEST_CASE("compared results are labelled by what was changed, not by what follows from it") {
  Results results;
  const std::string base = results.of_run();
  const auto against_base = [&](const std::vector<std::string>& assignments) {
    return labels_of(compare({base, results.of_run(assignments)}));
  };
  CHECK(against_base({"cluster.preset=b200"}) == "cluster=h100 | cluster=b200");
  CHECK(against_base({"cluster.transport=roce"}) == "transport=infiniband | transport=roce");
  CHECK(against_base({"workload.model=llama3-8b"}) == "model=llama3-70b | model=llama3-8b");
  CHECK(against_base({"workload.parallel.vp=2"}) == "vp=1 | vp=2");
  CHECK(against_base({"workload.recompute=[mlp]"}) == "recompute=[] | recompute=[mlp]");
  CHECK(against_base({"cluster.preset=h200", "compute.sustained_clock=0.5"}) ==
        "cluster=h100, sustained_clock=0 | cluster=h200, sustained_clock=0.5");
  // Its 64 GPUs have tp 8 and pp 4, so dp was 2 all along.
  CHECK(against_base({"workload.attention_kernel=flash2", "workload.parallel.dp=2"}) ==
        "attention_kernel=fused | attention_kernel=flash2");
  CHECK(labels_of(compare({base, base})) == base + " (1) | " + base + " (2)");
}

TEST_CASE("two results have a difference, and three have none") {
  Results results;
  const std::string before = results.with_fields(
      R"("step_time_s": 4, "mfu": 0.5, "breakdown_s": {"compute": 3, "tp": 1})");
  const std::string after = results.with_fields(
      R"("step_time_s": 5, "breakdown_s": {"compute": 3, "storage": 2}, "new_field": [1])");
  // 4 s to 5 s is a quarter more. An absent part is zero, of which there is no percentage.
  CHECK(to_json(*compare({before, after}).find("difference")) == to_json(from_json(R"({
    "step_time_s": {"change": 1, "percent": 25},
    "breakdown_s": {"compute": {"change": 0, "percent": 0},
                    "tp": {"change": -1, "percent": -100},
                    "storage": {"change": 2, "percent": null}}})")));
  const std::string text = test::weft({"compare", before, after}).out;
  CHECK_THAT(text, says("+1 s") && says("+25.0%") && says("storage"));
  CHECK(compare({before, after, after}).find("difference") == nullptr);
}

TEST_CASE("a comparison warns of a layout that does not fit, and of mixed releases") {
  Results results;
  const std::string other = results.with_fields(R"("step_time_s": 1, "breakdown_s": {})");
  CHECK_THAT(test::weft({"compare", results.of_run({"workload.parallel.tp=2"}), other}).err,
             says("2.json: this layout does not fit"));
  CHECK_THAT(test::weft({"compare", results.of_run(), other}).err, says("different releases"));
}

TEST_CASE("compare refuses what is not a run's result") {
  Results results;
  const std::string good = results.of_run();
  const auto refusal = [&](const std::string& path) {
    const test::Outcome outcome = test::weft({"compare", good, path});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, says(path));
    return outcome.err;
  };
  CHECK_THAT(refusal(results.with_fields(R"("version": 2)")), says("needs a newer Weft"));
  CHECK_THAT(refusal(results.with_fields(R"("step_time_s": "slow", "breakdown_s": {})")),
             says("step_time_s: expected a number"));
  CHECK_THAT(refusal(results.with_fields(R"("step_time_s": 1)")), says("breakdown_s"));
  CHECK_THAT(refusal(results.holding("[1]")), says("not a result of Weft"));
  CHECK_THAT(refusal("examples/llama3-70b.yaml"), says("not valid JSON"));
  CHECK_THAT(refusal(results.of({"run", "examples/llama3-70b.yaml", "--dry-run"})),
             says("'weft run --dry-run'"));
  CHECK_THAT(refusal(results.of({"collective", "all_reduce", "--cluster=h100", "--gpus=8", "-e8"})),
             says("'weft collective'"));
  CHECK_THAT(refusal(results.of({"topology", "--cluster=h100", "--gpus=8"})),
             says("'weft topology'"));
  CHECK_THAT(refusal(results.of({"search", "examples/llama3-70b.yaml", "--tp=8", "--pp=4", "--cp=1",
                                 "--vp=1", "--keep=1"})),
             says("'weft search'"));
  CHECK_THAT(refusal(results.of({"compare", good, good})), says("'weft compare'"));
  CHECK(test::weft({"compare", good}).status == 2);
}

}  // namespace weft::analysis
