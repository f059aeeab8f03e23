#include "topology/import/node_draft.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/nic_choice.hpp"

namespace weft::topology {
namespace {

const NodeKeys& node_keys() {
  return keys_of<NodeKeys>();
}

std::string gpu_name(int gpu) {
  return fmt::format("gpu{}", gpu);
}

}  // namespace

void NodeDraft::connect(int line, const std::string& from, const std::string& to, Rate bandwidth) {
  out_.append(line, "node_links", link_entry(from, to, bandwidth));
}

NodeDraft::Hub NodeDraft::add_host(int line) {
  constexpr int most_hosts = 64;  // each is linked to every other
  if (hosts_ == most_hosts) {
    out_.fail(line, fmt::format("this node has more than {} CPUs, the limit", most_hosts));
  }
  hubs_.push_back({fmt::format("host{}", hosts_)});
  for (int other = 0; other < hosts_; ++other) {
    out_.lacks("the rate between CPUs (socket_bandwidth)");
    connect(line, fmt::format("host{}", other), hubs_.back().name,
            out_.asked(node_keys().socket_bandwidth)
                .value_or(node_keys().host_bandwidth.read(out_.given())));
  }
  ++hosts_;
  return static_cast<Hub>(hubs_.size()) - 1;
}

NodeDraft::Hub NodeDraft::add_switch(Slot slot) {
  hubs_.push_back({fmt::format("pcie{}", std::ssize(hubs_) - hosts_), slot.hub});
  connect(slot.line, hubs_.back().name, hubs_[slot.hub].name,
          std::max(slot.rate, out_.asked(node_keys().pcie_bandwidth).value_or(Rate())));
  return static_cast<Hub>(hubs_.size()) - 1;
}

void NodeDraft::join_switches(int line, Hub one, Hub other) {
  connect(line, hubs_[one].name, hubs_[other].name,
          5000_GBps);  // as NCCL rates the inside of a chip
}

void NodeDraft::add_gpu(Slot slot, Rate host_link) {
  gpus_.push_back({slot, host_link});
}

void NodeDraft::add_nvlink(int line, int gpu, int peer, Rate bandwidth) {
  nvlinks_.push_back({line, gpu, peer, bandwidth});
}

std::vector<NodeDraft::Hub> NodeDraft::way_up(Hub hub) const {
  std::vector way{hub};
  while (const std::optional<Hub> parent = hubs_[way.back()].parent) way.push_back(*parent);
  return way;
}

int NodeDraft::distance(Hub from, Hub to) const {
  const std::vector<Hub> one = way_up(from);
  const std::vector<Hub> other = way_up(to);
  const auto shared =
      std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first - one.rbegin();
  if (shared == 0) return 2 * past_a_cpu;
  if (shared == 1) return past_a_cpu;
  return static_cast<int>(std::ssize(one) + std::ssize(other) - 2 * shared);
}

int NodeDraft::ports_on_card(const Nic& nic) const {
  return nic.card == 0 ? 1 : static_cast<int>(std::ranges::count(nics_, nic.card, &Nic::card));
}

void NodeDraft::keep_wanted_gpus() {
  const int listed = static_cast<int>(gpus_.size());
  const int wanted = out_.asked(node_keys().gpus_per_node).value_or(listed);
  if (wanted > listed) {
    out_.given()[node_keys().gpus_per_node].fail(fmt::format(
        "{} describes a node of {}; give no more", out_.source().name, counted(listed, "GPU")));
  }
  gpus_.resize(wanted);
  std::erase_if(nvlinks_,
                [&](const Nvlink& link) { return std::max(link.gpu, link.peer) >= wanted; });
}

void NodeDraft::keep_wanted_nics(int line, int most_per_gpu) {
  const int gpus = static_cast<int>(gpus_.size());
  const std::optional<int> wanted = out_.asked(node_keys().nics_per_node);
  std::vector<NicPlace> places;
  for (const Nic& nic : nics_) {
    NicPlace& place =
        places.emplace_back(NicPlace{.speed = nic.speed, .shares_card = ports_on_card(nic) > 1});
    for (const Gpu& gpu : gpus_) place.distances.push_back(distance(nic.slot.hub, gpu.slot.hub));
  }
  const NicChoice choice = choose_nics(places, wanted, most_per_gpu);
  for (const std::string& note : choice.notes) out_.note(note);
  if (choice.speed > Rate()) {
    out_.set(nics_[choice.kept.front()].slot.line, "nic_bandwidth", to_exact_string(choice.speed));
  } else {
    out_.lacks("the rate of the NICs");
  }
  std::vector<Nic> kept;
  for (const int index : choice.kept) kept.push_back(nics_[index]);

  if (const int count = wanted.value_or(gpus);
      kept.empty() || std::ssize(kept) < wanted.value_or(0)) {
    out_.note(fmt::format("it lists {}, so a node is given {} (nics_per_node) beside its GPUs",
                          kept.empty() ? "no NIC" : "only " + counted(std::ssize(kept), "NIC"),
                          counted(count, "NIC")));
    kept.clear();
    for (int nic = 0; nic < count; ++nic) {
      const Hub hub = gpus_[nic * gpus / count].slot.hub;
      kept.push_back({{line, hub, node_keys().pcie_bandwidth.read(out_.given())}});
    }
  }
  nics_ = std::move(kept);
}

void NodeDraft::write_devices() {
  const std::optional<Rate> pcie = out_.asked(node_keys().pcie_bandwidth);
  const auto host_of = [this](const Slot& slot) { return hubs_[way_up(slot.hub).back()].name; };
  for (int index = 0; const auto& [slot, host_link] : gpus_) {
    const std::string name = gpu_name(index++);
    if (slot.rate > Rate())
      connect(slot.line, name, hubs_[slot.hub].name, pcie.value_or(slot.rate));
    if (host_link > Rate()) {
      connect(slot.line, name, host_of(slot),
              out_.asked(node_keys().host_bandwidth).value_or(host_link));
    }
  }
  for (int index = 0; const Nic& nic : nics_) {
    connect(nic.slot.line, fmt::format("nic{}", index++),
            nic.reaches_gpus ? hubs_[nic.slot.hub].name : host_of(nic.slot),
            pcie.value_or(nic.slot.rate / ports_on_card(nic)));
  }
}

void NodeDraft::write_nvlinks(int line) {
  if (out_.asked(node_keys().nvlink)) return;
  if (!switched_) {
    out_.set(line, "nvlink", "none");
    out_.set(line, "nvls", false);
    out_.set(line, "nodes_per_domain", 1);
  }
  std::vector<Rate> totals(gpus_.size());
  for (const Nvlink& link : nvlinks_) {
    for (const int end : {link.gpu, link.peer}) totals[end] = totals[end] + link.bandwidth;
  }
  const Rate most = std::ranges::max(totals);
  const Rate wanted = switched_ ? most : out_.asked(node_keys().nvlink_bandwidth).value_or(most);
  for (const Nvlink& link : nvlinks_) {
    connect(link.line, gpu_name(link.gpu), gpu_name(link.peer), link.bandwidth * (wanted / most));
  }
}

void NodeDraft::finish(int line, int most_nics_per_gpu) {
  constexpr int most_gpus = 256;
  constexpr int most_nics = 1024;
  if (gpus_.empty()) out_.fail(line, "the file describes no GPU");
  if (gpus_.size() > most_gpus || nics_.size() > most_nics) {
    out_.fail(line, fmt::format("the limit for a node is {} GPUs and {} network ports", most_gpus,
                                with_commas(most_nics)));
  }
  keep_wanted_gpus();
  keep_wanted_nics(line, most_nics_per_gpu);
  write_devices();
  write_nvlinks(line);
  if (!out_.is_asked(keys_of<ClusterKeys>().nodes)) out_.set(line, "gpus", gpus_.size());
  out_.set(line, "gpus_per_node", gpus_.size());
  out_.set(line, "nics_per_node", nics_.size());
  out_.lacks("the fabric between nodes");
}

}  // namespace weft::topology
