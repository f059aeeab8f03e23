// Scores of AMD's GPUs, Slingshot and PCIe servers.

#include <fmt/core.h>

#include "analysis/measurements/measurement.hpp"
#include "core/text_file.hpp"
#include "test/analysis/tables.hpp"

namespace weft::analysis {
namespace {

TEST_CASE("devices that are not HGX modules have presets too") {
  CHECK(preset_for_device("AMD Instinct MI300X") == "mi300x");
  CHECK(preset_for_device("AMD Instinct MI325X") == "mi325x");
  CHECK(preset_for_device("AMD Instinct MI355X") == "mi355x");
  CHECK(preset_for_device("NVIDIA GH200 120GB") == "gh200");
  CHECK(preset_for_device("NVIDIA L40S") == "l40s");
  CHECK(preset_for_device("NVIDIA RTX PRO 6000 Blackwell Server Edition") == "rtx_pro_6000");
  CHECK(preset_for_device("rtx_pro_6000") == "rtx_pro_6000");
  CHECK(preset_for_device("NVIDIA RTX 6000 Ada Generation").empty());
  CHECK(preset_for_device("AMD Instinct MI300A").empty());
}

TEST_CASE("a row of AMD's is RCCL's, unless it is predicted on other GPUs") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write(
      "amd.csv", "collective,gpu,ranks,bytes,time_us\nall_reduce,AMD Instinct MI300X,8,65536,14\n");
  const auto algorithm = [](const Value& score) {
    CHECK(score.find("failure") == nullptr);
    return test::list(score).front().find("algorithm")->text();
  };
  CHECK(algorithm(test::weft_json({"score", table})) == "all_pairs");
  CHECK(algorithm(test::weft_json({"score", table, "--cluster", "h100"})) == "ring");
}

TEST_CASE("a mesh that a table states has the table's own GPUs") {
  const test::TemporaryFolder folder;
  const auto predicted = [&](const char* gpu) {
    const std::string table = folder.write(
        "mesh.csv", fmt::format("collective,gpu,nodes,gpus_per_node,nvlink,nvlink_bandwidth,bytes\n"
                                "all_reduce,{},1,4,mesh,210GB/s,14000000000\n",
                                gpu));
    const Value score =
        test::weft_json({"score", table, "--set", "collectives.profile.nvlink_efficiency=0.5"});
    return test::number(test::list(score).front(), "predicted_s");
  };
  // Each GPU sends 21 GB at half of 210 GB/s. Four of an MI300X's eight have 3 of its 7 links.
  CHECK(predicted("a100") == Approx(0.2).epsilon(0.03));
  CHECK(predicted("mi300x") == Approx(0.2 * 7 / 3).epsilon(0.03));
}

TEST_CASE("a calibrated file keeps the mesh that its table states") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write("mesh.csv",
                                         "collective,gpu,nodes,gpus_per_node,nvlink,bytes,time_us\n"
                                         "all_reduce,a100,1,4,mesh,2000000000,20000\n"
                                         "all_reduce,a100,1,4,mesh,4000000000,40000\n");
  REQUIRE(test::weft({"calibrate", table, "-o", folder.path("fit.yaml")}).status == 0);
  const Value file = test::yaml(read_text_file(folder.path("fit.yaml")));
  CHECK(file.find("cluster")->find("nvlink")->text() == "mesh");
  CHECK(file.find("cluster")->find("gpus_per_node")->text() == "4");
}

TEST_CASE("a score predicts the other rows when one is refused, and a fit refuses the table") {
  const test::TemporaryFolder folder;
  const std::string table = folder.write("mixed.csv",
                                         "collective,gpu,ranks,transport,bytes,time_us,repeat_us\n"
                                         "all_reduce,gh200,8,slingshot,1024,23,25\n"
                                         "all_reduce,gh200,8,omnipath,1024,23,\n"
                                         "all_reduce,gh200,8,slingshot,1073741824,5,\n"
                                         "all_reduce,v100,8,slingshot,1024,23,\n"
                                         "all_reduce,gh200,8,slingshot,2048,25,\n");
  const test::Outcome outcome = test::weft({"score", table, "--json"});
  CHECK(outcome.status == 1);
  const std::vector<Value> rows = test::list(outcome.json());
  REQUIRE(rows.size() == 5);
  CHECK(test::number(rows[0], "predicted_s") > 0);
  CHECK(test::number(rows[0], "repeat_s") == Approx(25e-6));
  CHECK_THAT(rows[1].find("error")->text(), says("mixed.csv:3") && says("omnipath"));
  CHECK_THAT(rows[2].find("error")->text(), says("more than the links"));
  CHECK_THAT(rows[3].find("error")->text(), says("no preset describes 'v100'"));
  CHECK(test::number(rows[4], "predicted_s") > 0);
  CHECK(test::number(test::list(outcome.json(), "summary").front(), "rows") == 2);

  CHECK_THAT(test::weft({"score", table}).out, says("cannot be simulated"));
  CHECK(test::weft({"score", table, "--report", folder.path("page.html")}).status == 1);
  CHECK(test::weft({"calibrate", table, "-o", folder.path("fit.yaml")}).status == 2);
}

TEST_CASE("Slingshot runs on the flow and analytical backends, and packets refuse it") {
  const auto on = [](const char* backend) {
    return test::weft({"collective", "all_reduce", "--cluster", "gh200", "--gpus", "8", "-b", "1M",
                       "-e", "1M", "--backend", backend});
  };
  CHECK(on("flow").status == 0);
  CHECK(on("flow").out == on("analytical").out);
  CHECK(on("packet").status == 2);
  CHECK_THAT(on("packet").err, says("no model of Slingshot"));
}

}  // namespace
}  // namespace weft::analysis
