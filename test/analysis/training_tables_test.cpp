#include <fmt/core.h>

#include "core/field.hpp"
#include "test/support/command_line.hpp"

namespace weft::analysis {
namespace {

using test::weft;

const std::string runs_header =
    "run_id,model,layers,gpu,gpus,seq_len,mbs,gbs,tp,pp,precision,real_ms\n";

double number_at(Value document, std::initializer_list<const char*> keys) {
  Field field(document);
  for (const char* key : keys) field = field[key];
  return field.number(-1e30);
}

std::vector<Value> rows_of(const test::Outcome& outcome) {
  const Value document = outcome.json();
  const auto& rows = document.find("rows")->children();
  return {rows.begin(), rows.end()};
}

TEST_CASE("score predicts every run that it can, and names the line of one that it cannot") {
  const test::TemporaryFolder folder;
  const std::string table =
      folder.write("runs.csv", runs_header +
                                   "a,llama3_8b,4,h100,8,4096,1,16,2,1,,250\n"
                                   "b,llama3_8b,4,h100,8,4096,1,16,3,1,,250\n"
                                   "../c,llama3_8b,4,h100,8,4096,1,16,1,2,,\n");
  const test::Outcome outcome = weft({"score", table, "--json", "--export", folder.path("out")});
  CHECK(outcome.status == 1);
  const std::vector<Value> rows = rows_of(outcome);
  REQUIRE(rows.size() == 3);
  CHECK(number_at(rows[0], {"measured_s"}) == 0.25);
  CHECK_THAT(rows[1].find("error")->text(), says("runs.csv:3: workload.parallel.tp"));
  CHECK(number_at(outcome.json(), {"summary", "time", "bias"}) ==
        Approx(number_at(rows[0], {"predicted_s"}) / 0.25 - 1));

  const Value rerun = weft({"run", folder.path("out/003-.._c.yaml"), "--json"}).json();
  CHECK(number_at(rerun, {"step_time_s"}) == number_at(rows[2], {"predicted_s"}));
  CHECK(number_at(rerun, {"peak_memory_bytes"}) == number_at(rows[2], {"predicted_memory_bytes"}));
}

TEST_CASE("a prediction depends on a run's dimensions, not on its names or its measurement") {
  const test::TemporaryFolder folder;
  const std::vector<Value> rows = rows_of(
      weft({"score", "--json",
            folder.write("runs.csv",
                         "model,gpu,gpus,layers,hidden,ffn,heads,vocab,mlp,seq_len,gbs,real_ms\n"
                         "llama3_8b,h100,8,4,4096,14336,32,1000,swiglu,4096,16,100\n"
                         "anything,h100,8,4,4096,14336,32,1000,swiglu,4096,16,900\n")}));
  CHECK(number_at(rows.at(0), {"predicted_s"}) == number_at(rows.at(1), {"predicted_s"}));
}

TEST_CASE("a row's columns override the model preset that it names") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write(
      "runs.csv",
      "model,layers,gpu,gpus,seq_len,gbs,ep,moe_dispatcher,mlp,tied_embeddings,sliding_window\n"
      "gpt_oss_120b,2,h100,8,1024,8,8,deepep,gelu,1,0\n");
  REQUIRE(weft({"score", table, "--export", folder.path("out")}).status == 0);
  Value scenario = read_yaml_file(folder.path("out/001-run.yaml"));
  const Field workload = Field(scenario)["workload"];
  CHECK(workload["moe"]["dispatcher"].text() == "deepep");
  CHECK(workload["model"]["mlp"].text() == "gelu");
  CHECK(workload["model"]["tied_embeddings"].boolean());
  CHECK(workload["model"]["sliding_window"].integer(0) == 0);
  CHECK(workload["model"]["attention_sinks"].boolean());  // the preset's
}

TEST_CASE("the choice of layout is scored against the measured best") {
  const test::TemporaryFolder folder;
  // Four stages with one layer each and the whole head on the last is predicted slower than tp 2.
  const std::string table =
      folder.write("runs.csv", runs_header +
                                   "a,llama3_8b,4,h100,8,8192,1,8,2,1,,110\n"
                                   "b,llama3_8b,4,h100,8,8192,1,8,1,4,,100\n");
  CHECK(number_at(weft({"score", table, "--json"}).json(),
                  {"summary", "layout_choice", "mean_abs_error"}) == Approx(0.1));
}

TEST_CASE("score compares reserved memory, and what fits, with what happened") {
  const test::TemporaryFolder folder;
  // The first needs about 42 GiB. Eight sequences at once are the fastest, and need about 70.
  const std::string table = folder.write("runs.csv",
                                         "model,layers,gpu,gpus,seq_len,gbs,mbs,pp,real_ms,status,"
                                         "real_reserved_gib,reserved_rank0_gib\n"
                                         "llama3_8b,8,h100,8,4096,512,1,1,4000,ok,40,\n"
                                         "llama3_8b,8,h100,8,4096,512,8,1,,OOM,,\n"
                                         "llama3_8b,8,h100,8,4096,512,64,1,,oom,,\n"
                                         "llama3_8b,8,h100,8,4096,512,1,2,,failed,,20\n"
                                         "llama3_8b,8,h100,8,4096,512,1,4,900,oom,,\n");
  const test::Outcome outcome = weft({"score", table, "--json", "--export", folder.path("out")});
  const std::vector<Value> rows = rows_of(outcome);
  CHECK_THAT(rows.at(4).find("error")->text(), says("runs.csv:6: status"));
  const auto summary = [&](const char* part, const char* key) {
    return number_at(outcome.json(), {"summary", part, key});
  };
  CHECK(summary("fits", "rows") == 3);
  CHECK(summary("fits", "agreement") == Approx(2.0 / 3));
  CHECK(summary("fits", "unsafe") == 1);
  CHECK(summary("fits", "jobs") == 1);
  CHECK(summary("fits", "best_ran") == 0);

  const Value staged = weft({"run", folder.path("out/004-run.yaml"), "--json"}).json();
  const double rank0 = number_at(rows[3], {"predicted_reserved_bytes"});
  CHECK(rank0 == number_at(staged.find("stages")->children().front(), {"reserved_memory_bytes"}));
  CHECK(summary("reserved_memory", "bias") ==
        Approx((number_at(rows[0], {"predicted_reserved_bytes"}) / 40 + rank0 / 20) / 0x1p31 - 1));
}

TEST_CASE("a table's columns choose the kernels and the power limit") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write("runs.csv",
                                         "model,layers,gpu,gpus,seq_len,gbs,software,attention_"
                                         "kernel,fused_norm,compiled,power_limit_w\n"
                                         "llama3_8b,2,h100,8,1024,8,NeMo 24.03,Flash1,0,1,500\n");
  REQUIRE(weft({"score", table, "--export", folder.path("out")}).status == 0);
  Value document = read_yaml_file(folder.path("out/001-run.yaml"));
  const Field scenario(document);
  CHECK(scenario["workload"]["stack"]["preset"].text() == "nemo-2024");
  CHECK(scenario["workload"]["attention_kernel"].text() == "flash1");
  CHECK_FALSE(scenario["workload"]["fused_norm"].boolean());
  CHECK(scenario["workload"]["compiled"].boolean());
  CHECK(scenario["compute"]["power_limit"].text() == "500W");
}

TEST_CASE("a calibrated file keeps the power limit that all its runs had") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write("runs.csv",
                                         "model,layers,gpu,gpus,seq_len,gbs,power_limit_w,real_ms\n"
                                         "llama3_8b,4,h100,8,4096,32,500,370\n");
  const std::string fitted = folder.path("fitted.yaml");
  REQUIRE(weft({"calibrate", table, "-o", fitted}).status == 0);
  Value document = read_yaml_file(fitted);
  CHECK(Field(document)["compute"]["power_limit"].text() == "500W");
}

TEST_CASE("a few small runs improve a large prediction") {
  const test::TemporaryFolder folder;
  // The truth is a machine with a lower power limit and slower memory than the preset's.
  const std::string truth = folder.write(
      "truth.yaml",
      "cluster: {preset: h100}\n"
      "compute: {sustained_clock: 0.6, sustained_clock_attention: 0.9, memory_efficiency: 0.7}\n");
  const std::vector<std::string> small{
      "a,llama3_8b,4,h100,8,4096,2,32,1,1,,", "b,llama3_8b,4,h100,8,32768,1,16,2,1,,",
      "c,llama3_70b,4,h100,8,8192,1,16,4,1,,", "d,llama3_70b,4,h100,8,2048,4,32,1,2,,"};
  std::string measured = runs_header;
  for (const std::string& row : small) {
    const std::string one = folder.write("one.csv", runs_header + row + "\n");
    const Value score = rows_of(weft({"score", one, "--cluster", truth, "--json"})).at(0);
    measured += fmt::format("{}{}\n", row, 1e3 * number_at(score, {"predicted_s"}));
  }
  const std::string fitted = folder.path("fitted.yaml");
  REQUIRE(weft({"calibrate", folder.write("runs.csv", measured), "-o", fitted}).status == 0);

  const auto large = [](const std::string& cluster) {
    return number_at(weft({"run", "examples/llama3-70b.yaml", "--json", "--set",
                           "cluster={gpus: 512, " + cluster + "}"})
                         .json(),
                     {"step_time_s"});
  };
  CHECK(large("preset: h100") / large("file: " + truth) < 0.9);
  CHECK(large("file: " + fitted) / large("file: " + truth) == Approx(1).epsilon(0.01));

  // They narrow the range of a run like themselves most, and that of a larger one less.
  const auto narrowing = [&](int gpus) {
    const auto error = [&](const std::string& cluster) {
      return number_at(weft({"run", "examples/llama3-70b.yaml", "--json", "--set",
                             "workload.model.layers=4", "--set", "workload.parallel={tp: 4}",
                             "--set", fmt::format("cluster={{gpus: {}, {}}}", gpus, cluster)})
                           .json(),
                       {"step_time_error", "total"});
    };
    return error("file: " + fitted) / error("preset: h100");
  };
  CHECK(narrowing(8) < 0.7);
  CHECK(narrowing(64) > narrowing(8));
  CHECK(narrowing(64) < 1);
}

TEST_CASE("calibrating on kernels recovers their efficiency") {
  const test::TemporaryFolder folder;
  std::string table = "m,n,k,time_us\n";
  for (const double size : {4096, 8192, 16384}) {
    table += fmt::format("{0},{0},{0},{1}\n", size, 2 * size * size * size / 600e12 * 1e6);
  }
  const std::string fitted = folder.path("fitted.yaml");
  const test::Outcome outcome =
      weft({"calibrate", folder.write("gemm.csv", table), "--cluster", "ideal", "-o", fitted});
  REQUIRE(outcome.status == 0);
  CHECK(number_at(read_yaml_file(fitted), {"compute", "gemm_efficiency"}) ==
        Approx(0.6).epsilon(0.02));
}

TEST_CASE("calibrate refuses runs that it cannot fit") {
  const test::TemporaryFolder folder;
  const auto refusal = [&](const std::string& rows) {
    const test::Outcome outcome = weft(
        {"calibrate", folder.write("runs.csv", runs_header + rows), "-o", folder.path("out.yaml")});
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  const std::string on_h100 = "a,llama3_8b,4,h100,8,4096,1,16,2,1,,";
  CHECK_THAT(refusal(on_h100 + "\n"), says("no row has a real_ms"));
  CHECK_THAT(refusal(on_h100 + "0.25\n"), says("milliseconds"));
  CHECK_THAT(refusal(on_h100 + "250\nb,llama3_8b,4,b200,8,4096,1,16,2,1,,250\n"),
             says("runs.csv:3: gpu: a profile is for one GPU"));
}

TEST_CASE("--set reaches into a model that is given by name") {
  const test::Outcome outcome = weft({"run", "examples/llama3-70b.yaml", "--dry-run", "--json",
                                      "--set", "workload.model.layers=8"});
  CHECK(number_at(outcome.json(), {"scenario", "workload", "model", "layers"}) == 8);
  CHECK(number_at(outcome.json(), {"scenario", "workload", "model", "hidden"}) == 8192);
}

TEST_CASE("--set reaches into a model that is given by any path") {
  const test::TemporaryFolder folder;
  const std::string config = folder.write("config", R"({"model_type": "llama", "hidden_size": 2048,
      "num_hidden_layers": 6, "num_attention_heads": 16, "intermediate_size": 8192,
      "vocab_size": 32000})");
  const test::Outcome outcome =
      weft({"run", "examples/llama3-70b.yaml", "--dry-run", "--json", "--set",
            "workload.model=" + config, "--set", "workload.model.layers=8"});
  CHECK(number_at(outcome.json(), {"scenario", "workload", "model", "layers"}) == 8);
  CHECK(number_at(outcome.json(), {"scenario", "workload", "model", "hidden"}) == 2048);
}

TEST_CASE("a recipe runs by name, and never in another's place") {
  const test::Outcome outcome = weft({"run", "--recipe", "llama3-405b-b200-fp8_cs-v1", "--json"});
  CHECK(number_at(outcome.json(), {"gpus"}) == 128);
  const test::Outcome missing = weft({"run", "--recipe", "llama3-405b-vr200-fp8_cs-v2"});
  CHECK(missing.status == 2);
  CHECK_THAT(missing.err, says("llama3-405b-vr200-fp8_mx-v2"));

  const test::Outcome cramped = weft(
      {"run", "--recipe", "llama3-405b-b200-fp8_cs-v1", "--json", "--set", "compute.memory=80GiB"});
  CHECK(cramped.json().find("fits_in_memory")->text() == "false");
}

}  // namespace
}  // namespace weft::analysis
