#include "test/topology/importing.hpp"
#include "topology/fabric.hpp"

namespace weft::topology {
namespace {

using test::edited;
using test::Imported;
using Lines = std::vector<std::string>;

constexpr const char* two_gpus = R"(<system version="1">
<cpu numaid="0">
 <pci busid="0000:01:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
  <pci busid="0000:0A:00.0" class="0x030200" link_speed="16.0 GT/s PCIe" link_width="8">
   <gpu dev="1" sm="80"><nvlink target="0000:0b:00.0" count="4" tclass="0x030200"/></gpu>
  </pci>
  <pci busid="0000:03:00.0" class="0x020700" link_speed="16 GT/s" link_width="16"><nic>
   <net speed="200000" guid="0x1"/><net speed="200000" guid="0x1"/><net speed="25000" guid="0x2"/>
  </nic></pci>
 </pci>
 <pci busid="0000:0b:00.0" class="0x030200" link_speed="5 GT/s" link_width="16">
  <gpu dev="0" sm="80"><nvlink target="0000:0a:00.0" count="4" tclass="0x030200"/></gpu>
 </pci>
</cpu>
</system>)";

std::string switched_pair(const std::string& nvlinks) {
  const auto gpu = [&](const std::string& busid) {
    return "<pci busid='" + busid + "' class='0x030200'><gpu sm='90'>" + nvlinks + "</gpu></pci>";
  };
  return "<system><cpu>" + gpu("1") + gpu("2") + "</cpu></system>";
}

std::string to_nvswitch(const std::string& target, int count) {
  return "<nvlink target='" + target + "' count='" + std::to_string(count) +
         "' tclass='0x068000'/>";
}

TEST_CASE("NCCL's XML gives a node's PCI tree, NICs and NVLinks") {
  const Imported node(two_gpus);
  // 16 GT/s is 2 GB/s a lane; 5 GT/s with 8b/10b coding is 0.5. Two ports halve their card's
  // link. Four NVLinks of 25 GB/s, listed from both ends, count once.
  CHECK(node.node_links() == Lines{"pcie0 host0 32 GB/s", "gpu0 host0 8 GB/s", "gpu1 pcie0 16 GB/s",
                                   "nic0 pcie0 16 GB/s", "nic1 pcie0 16 GB/s",
                                   "gpu0 gpu1 100 GB/s"});
  CHECK(node.cluster.gpus == 2);
  CHECK(node.cluster.nic_bandwidth == 200_Gbps);
  CHECK(node.section.find("nvlink")->text() == "none");
  CHECK_THAT(node.warnings, says("preset a100") && says("1 network port slower than 200 Gb/s"));
  CHECK_THAT(Imported(two_gpus, "{preset: h100}").warnings, says("cluster.preset=a100"));
}

TEST_CASE("The scenario's keys win over an imported file's") {
  const Imported node(two_gpus, "{preset: a100, gpus: 6, nic_bandwidth: 100Gb/s}");
  CHECK(node.cluster.nodes() == 3);
  CHECK(node.cluster.nic_bandwidth == 100_Gbps);
  CHECK_THAT(node.warnings, says("preset a100") && !says("cluster.preset="));
}

TEST_CASE("NVLinks to switch chips add up, and those listed for each peer do not") {
  CHECK(
      Imported(switched_pair(to_nvswitch("a", 4) + to_nvswitch("b", 5))).cluster.nvlink_bandwidth ==
      225_GBps);
  CHECK(
      Imported(switched_pair(to_nvswitch("1", 6) + to_nvswitch("2", 6))).cluster.nvlink_bandwidth ==
      150_GBps);
}

TEST_CASE("AMD's GPUs, GH200 and PCIe cards are given their own presets") {
  const auto pair_of = [](const std::string& pci, const std::string& first,
                          const std::string& second) {
    return "<system><cpu><pci busid='1' " + pci + ">" + first + "</pci></cpu><cpu><pci busid='2' " +
           pci + ">" + second + "</pci></cpu></system>";
  };
  const auto amd = [&](const std::string& device, const std::string& gcn) {
    const auto gpu = [&](const std::string& peer) {
      return "<gpu gcn='" + gcn + "'><xgmi target='" + peer +
             "' count='1' tclass='0x120000'/></gpu>";
    };
    return Imported(pair_of("class='0x120000' device='" + device + "'", gpu("2"), gpu("1")));
  };
  CHECK(amd("", "gfx942").cluster.preset == "mi300x");
  CHECK(amd("0x74a5", "gfx942").cluster.preset == "mi325x");
  CHECK(amd("", "gfx950").cluster.preset == "mi355x");
  // One link of the seven that the preset has.
  CHECK(amd("", "gfx942").node_links().back() == "gpu0 gpu1 64 GB/s");
  CHECK(amd("", "gfx950").node_links().back() == "gpu0 gpu1 76.8 GB/s");
  // A vendor's file lists no links, and gets the preset's mesh.
  const Imported bare(pair_of("class='0x120000' vendor='0x1002' device='0x74a1'", "", ""));
  CHECK(bare.cluster.preset == "mi300x");
  CHECK(bare.cluster.nvlink == NvlinkWiring::mesh);

  const std::string grace = "<gpu sm='90'><c2c bw='45000' count='10'/></gpu>";
  CHECK(Imported(pair_of("class='0x030200'", grace, grace)).cluster.preset == "gh200");
  CHECK(Imported(pair_of("class='0x030200' device='0x2bb5'", "", "")).cluster.preset ==
        "rtx_pro_6000");
  const Imported cards(pair_of("class='0x030200' device='0x26b9'", "", ""),
                       "{socket_bandwidth: 11GB/s}");
  CHECK(cards.cluster.preset == "l40s");
  CHECK(cards.node_links().front() == "host0 host1 11 GB/s");
}

TEST_CASE("Bad NCCL XML is refused with its line") {
  CHECK_THROWS_WITH(Imported(edited(two_gpus, "<nvlink", "<ualink")),
                    says("in:5: <ualink> in <gpu> is unknown"));
  CHECK_THROWS_WITH(Imported(two_gpus, "{gpus_per_node: 3}"), says("describes a node of 2 GPUs"));
  CHECK_THROWS_WITH(Imported("<system><cpu><pci busid='1'/></cpu></system>"),
                    says("only by their busid"));
  CHECK_THROWS_WITH(Imported(edited(two_gpus, "count=\"4\"", "count=\"2\"")),
                    says("in:5: count is 2, but 4 at the other end"));
  CHECK_THROWS_WITH(Imported(edited(two_gpus, "5 GT/s", "fast")), says("in:11: link_speed"));
  CHECK_THROWS_WITH(Imported(edited(two_gpus, "</nic>", "")), says("in:9: bad XML"));
  CHECK_THROWS_WITH(Imported("<system><cpu/></system>"), says("no GPU"));
  CHECK_THROWS_WITH(Imported("<graphs version='1'/>"), says("in:1: this is an NCCL graph file"));
}

constexpr const char* matrix =
    "$ nvidia-smi topo -m\n"
    "\t\x1b[4mGPU0\tGPU1\tGPU2\tmlx5_0\tmlx5_1\tCPU Affinity\x1b[0m\n"
    "GPU0\t X \tNV2\tNV1\tPIX\tSYS\t0-7\n"
    "GPU1\tNV2\t X \tSYS\tPXB\tSYS\t0-7\n"
    "GPU2\tNV1\tSYS\t X \tSYS\tNODE\t8-15\n"
    "mlx5_0\tPIX\tPXB\tSYS\t X \tSYS\n"
    "mlx5_1\tSYS\tSYS\tNODE\tSYS\t X \n";

TEST_CASE("nvidia-smi's matrix gives a PCIe tree and direct NVLinks") {
  // The outer switch serves two GPUs, so has twice the preset's 64 GB/s. An NVLink
  // carries 25 GB/s.
  CHECK(Imported(matrix).node_links() == Lines{"host0 host1 64 GB/s", "pcie0 host0 128 GB/s",
                                               "pcie1 pcie0 64 GB/s", "gpu0 pcie1 64 GB/s",
                                               "gpu1 pcie0 64 GB/s", "gpu2 host1 64 GB/s",
                                               "nic0 pcie1 64 GB/s", "nic1 host1 64 GB/s",
                                               "gpu0 gpu1 50 GB/s", "gpu0 gpu2 25 GB/s"});
}

TEST_CASE("More NVLinks than a GPU has mean an NVSwitch") {
  const Imported node("GPU0 GPU1 GPU2\nGPU0 X NV12 NV12\nGPU1 NV12 X NV12\nGPU2 NV12 NV12 X\n");
  CHECK(node.section.find("nvlink")->text() == "switch");
  CHECK(node.cluster.preset == "a100");
  // An H800 has eight.
  CHECK(Imported("GPU0 GPU1 GPU2\nGPU0 X NV8 NV8\nGPU1 NV8 X NV8\nGPU2 NV8 NV8 X\n")
            .cluster.nvlink_bandwidth == 200_GBps);
  CHECK_THAT(node.warnings, says("lists no NIC, so a node is given 3 NICs"));
}

TEST_CASE("GPUs that are equally near two NICs take one each") {
  const Fabric fabric(Imported("GPU0 GPU1 NIC0 NIC1\nGPU0 X NV4 PIX PIX\nGPU1 NV4 X PIX PIX\n"
                               "NIC0 PIX PIX X PIX\nNIC1 PIX PIX PIX X\n")
                          .cluster);
  CHECK(fabric.nics_of(0) == std::vector{0});
  CHECK(fabric.nics_of(1) == std::vector{1});
}

TEST_CASE("A bad matrix is refused with its line") {
  CHECK_THROWS_WITH(Imported(edited(matrix, "NV2", "NV4")), says("in:4: this row and line 3"));
  CHECK_THROWS_WITH(Imported(edited(matrix, "PXB", "PCI")), says("in:4: 'PCI' is no kind"));
  CHECK_THROWS_WITH(Imported(edited(matrix, "GPU2\tNV1", "GPU2")),
                    says("in:5: expected the row of GPU2"));
  CHECK_THROWS_WITH(Imported("GPU0 GPU1\nGPU0 X SYS\n"), says("ends before the row of GPU1"));
}

TEST_CASE("A cluster file is not taken for a foreign one") {
  CHECK_FALSE(is_foreign_topology(""));
  CHECK_FALSE(is_foreign_topology("# GPU0 is slow\ncluster:\n  topology: ring\n"));
}

std::string xml_node(const std::string& devices) {
  return "<system><cpu host_hash='1'>" + devices + "</cpu></system>";
}

TEST_CASE("A GPU whose links are not listed has those of its model") {
  const auto [attributes, inside, gbps] = GENERATE(table<std::string, std::string, int>({
      {"device='0x20b2'", "", 300},
      {"device='0x2324'", "<gpu sm='90'/>", 200},
      {"", "<gpu sm='70'/>", 150},
      {"device='0x2331'", "<gpu sm='90'/>", 0},  // a card
      {"device='0x2237'", "", 0},
      {"", "<gpu sm='89'/>", 0},
  }));
  const std::string gpu = "<pci class='0x030200' " + attributes + ">" + inside + "</pci>";
  const Cluster cluster = Imported(xml_node(gpu + gpu)).cluster;
  CHECK((cluster.nvlink == NvlinkWiring::switched ? cluster.nvlink_bandwidth : Rate()) ==
        1_GBps * gbps);
  CHECK(cluster.nvls == (gbps == 200));
}

TEST_CASE("Links to a CPU, between switches and to GPUs that are absent") {
  const Imported node(xml_node(
      "<pci busid='a'><pcilink target='b'/><pci><gpu sm='70'><nvlink count='3' tclass='0x068001'/>"
      "<nvlink target='gone' count='3' tclass='0x030000' colour='red'/></gpu></pci></pci>"
      "<pci busid='b'><pcilink target='a'/><pci><nic><net speed='100000' "
      "gdr='0'/></nic></pci></pci>"));
  CHECK(node.node_links() == Lines{"pcie0 host0 64 GB/s", "pcie1 host0 64 GB/s",
                                   "pcie0 pcie1 5 TB/s", "gpu0 host0 75 GB/s",
                                   "nic0 host0 64 GB/s"});
  CHECK_THAT(node.warnings, says("not in the file") && says("attribute 'colour' of <nvlink>"));
}

TEST_CASE("A dump of several hosts is one NVLink domain") {
  const std::string gpu = "<pci><gpu sm='90'>" + to_nvswitch("x", 18) + "</gpu></pci>";
  const Cluster cluster =
      Imported(xml_node(gpu + gpu + "</cpu><cpu host_hash='2'>" + gpu + gpu)).cluster;
  CHECK((cluster.gpus == 4 && cluster.gpus_per_node == 2 && cluster.nodes_per_domain == 2));
}

TEST_CASE("NICs for storage are left out, unless they are asked for") {
  const std::string nic = "<pci><nic><net speed='400000'/></nic></pci>";
  const std::string gpu = "<pci class='0x030200'/>";
  const std::string pair = "<pci>" + gpu + nic + "</pci>";
  // One more beside a GPU, one on the CPU, and one that is faster but alone.
  const std::string text = xml_node(pair + pair + "<pci>" + gpu + nic + nic + "</pci>" + nic +
                                    edited(nic, "400", "800"));
  CHECK(Imported(text).cluster.nics_per_node == 3);
  CHECK(Imported(text).cluster.nic_bandwidth == 400_Gbps);
  CHECK(Imported(text).node_links().back() == "nic2 pcie2 64 GB/s");
  CHECK(Imported(text, "{nics_per_node: 5}").node_links().back() == "nic4 host0 64 GB/s");
  CHECK(Imported(text, "{nics_per_node: 1}").node_links().back() == "nic0 pcie0 64 GB/s");
  CHECK(Imported(text, "{nics_per_node: 6}").cluster.nics_per_node == 6);
}

TEST_CASE("The scenario's rates and wiring replace those of a file's links") {
  CHECK(Imported(two_gpus, "{nvlink_bandwidth: 7GB/s}").node_links().back() == "gpu0 gpu1 7 GB/s");
  CHECK(Imported(two_gpus, "{nvlink: none, pcie_bandwidth: 3GB/s}").node_links().back() ==
        "nic1 pcie0 3 GB/s");
  CHECK(Imported(two_gpus, "{gpus_per_node: 1}").cluster.gpus == 1);
}

/// One GPU and a card under a switch, and maybe a card on the CPU.
std::string node_with_ports(const std::string& near, const std::string& far = "") {
  const auto card = [](const std::string& busid, const std::string& nets) {
    return nets.empty() ? ""
                        : "<pci busid='" + busid + "' link_speed='16 GT/s' link_width='16'><nic>" +
                              nets + "</nic></pci>";
  };
  return "<system><cpu><pci busid='1'><pci busid='2' class='0x030200'/>" + card("3", near) +
         "</pci>" + card("4", far) + "</cpu></system>";
}

TEST_CASE("The ports that are in use divide their card's link") {
  const auto links = [](const std::string& nets) {
    return Imported(node_with_ports(nets)).node_links();
  };
  CHECK(links("<net speed='200000' guid='1'/><net speed='25000' guid='1'/>").back() ==
        "nic0 pcie0 32 GB/s");
  CHECK(links("<net speed='200000' guid='1'/><net speed='200000' guid='2'/>").back() ==
        "nic1 pcie0 16 GB/s");
}

TEST_CASE("A faster storage NIC does not displace the GPU's own") {
  CHECK(Imported(node_with_ports("<net speed='100000'/>", "<net speed='200000'/>"))
            .cluster.nic_bandwidth == 100_Gbps);
  CHECK(Imported(node_with_ports("<net speed='1000'/>", "<net speed='200000'/>"))
            .cluster.nic_bandwidth == 200_Gbps);
}

TEST_CASE("What was pasted with a file is left out, but a second file is refused") {
  const std::string matrix =
      "Topology: GPU0 GPU1 CPU Affinity\n0: GPU0 X NV18 0-7\n0: GPU1 NV18 X 0-7\n";
  CHECK(Imported("GPU0 is slow:\n" + matrix).cluster.gpus == 2);
  CHECK(Imported(matrix, "{preset: gb200}").cluster.nodes_per_domain == 18);
  CHECK(Imported("```\nbash-5.1$ cat a.xml\n" + std::string(two_gpus) + "\n```").cluster.gpus == 2);
  CHECK_THROWS_WITH(Imported(matrix + matrix), says("in:4: a second matrix"));
  CHECK_THROWS_WITH(Imported(std::string(two_gpus) + two_gpus), says("a second <system>"));
}

}  // namespace
}  // namespace weft::topology
