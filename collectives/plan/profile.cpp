#include "collectives/plan/profile.hpp"

namespace weft::collectives {

std::vector<Parameter> parameters_of(Profile& profile) {
  return {
      {"launch", &profile.launch, "to start and end a call"},
      {"channel_start", &profile.channel_start, "more for each doubling of the channels"},
      {"simple_setup", &profile.simple_setup, "more under the Simple protocol"},
      {"ll_hop", &profile.hop.ll, "from one GPU to the next, under LL"},
      {"ll128_hop", &profile.hop.ll128, "from one GPU to the next, under LL128"},
      {"simple_hop", &profile.hop.simple, "from one GPU to the next, for a slice under Simple"},
      {"ll_rate", &profile.channel_rate.ll, "what one channel forwards, under LL"},
      {"ll128_rate", &profile.channel_rate.ll128, "what one channel forwards, under LL128"},
      {"simple_rate", &profile.channel_rate.simple, "what one channel forwards, under Simple"},
      {"copy_rate", &profile.copy_rate, "what one channel copies out of its FIFO"},
      {"tree_rate", &profile.tree_rate, "what one channel of a tree reduces and broadcasts",
       Basis::assumed},
      {"fork_rate", &profile.fork_rate, "what one channel of a tree moves where it joins two nodes",
       Basis::measured},
      {"connection_rate", &profile.connection_rate, "what one channel sends to a NIC"},
      {"nvlink_efficiency", &profile.nvlink_efficiency, "share of NVLink's nominal rate"},
      {"ll128_efficiency", &profile.ll128_efficiency,
       "share of nvlink_efficiency in an LL128 ring's step", Basis::assumed},
      {"drift", &profile.drift, "the last channel ends sqrt(drift x time) after the mean"},
      {"nvls_latency", &profile.nvls_latency, "to set up NVLS, and go to the NVSwitch and back"},
      {"nvls_step", &profile.nvls_step, "for each chunk through the NVSwitch"},
      {"nvls_rate", &profile.nvls_rate, "what one NVLS channel moves"},
      {"p2p_setup", &profile.p2p_setup, "to start sends and receives under Simple"},
      {"p2p_peer", &profile.p2p_peer, "for each peer of an all-to-all"},
      {"p2p_ll_rate", &profile.p2p_ll_rate, "what one channel sends and receives, under LL"},
      {"p2p_rate", &profile.p2p_rate, "what one channel sends and receives, under Simple"},
      {"p2p_efficiency", &profile.p2p_efficiency, "share of NVLink's rate in an all-to-all"},
      {"tuner_ll_limit", &profile.tuner_ll_limit,
       "the rate NCCL expects of LL in one node, which sets where it switches", Basis::measured,
       true},
  };
}

std::vector<Parameter> parameters_of(NetworkCosts& network) {
  return {
      {"latency", &network.latency, "more for a hop through the proxies and NICs"},
      {"flush", &network.flush, "more again under Simple", Basis::measured},
      {"message", &network.message, "a proxy's time for each message under Simple",
       Basis::measured},
      {"ll_message", &network.ll_message, "a proxy's time for each message under LL and LL128",
       Basis::measured},
      {"peer", &network.peer, "to take up each remote peer of a send or an all-to-all"},
      {"ll_rate", &network.ll_rate, "at which an LL message passes through the host, at each hop"},
      {"eager_limit", &network.eager_limit, "the largest message that is sent unasked",
       Basis::measured},
      {"rendezvous", &network.rendezvous,
       "more for a hop of a larger one, which the receiver fetches"},
      {"efficiency", &network.efficiency, "share of a NIC's nominal rate"},
      {"p2p_efficiency", &network.p2p_efficiency, "share of a NIC's rate for sends and receives"},

      {"sharp_efficiency", &network.sharp_efficiency,
       "share of a NIC's rate when the switches reduce"},
  };
}

std::vector<Parameter> parameters_of(PcieCosts& pcie) {
  return {
      {"latency", &pcie.latency, "more for a hop than over NVLink", Basis::measured},
      {"rate", &pcie.rate, "what one channel moves"},
      {"socket_rate", &pcie.socket_rate, "what one GPU sends in a group that spans sockets",
       Basis::assumed},
      {"efficiency", &pcie.efficiency, "share of PCIe's nominal rate", Basis::measured},
  };
}

std::vector<Parameter> parameters_of(InferenceCosts& inference) {
  InferenceCosts::Limits& one = inference.one_shot_limit;
  InferenceCosts::Limits& two = inference.two_shot_limit;
  return {
      {"launch", &inference.launch, "to start and end a kernel, in a CUDA graph"},
      {"peer", &inference.peer, "more for each peer"},
      {"barrier", &inference.barrier, "before each of two-shot's phases"},
      {"handover", &inference.handover, "more for an all-reduce that is left to NCCL",
       Basis::assumed},
      {"block_rate", &inference.block_rate, "what one thread block sums"},
      {"one_shot_efficiency", &inference.one_shot_efficiency,
       "share of NVLink's nominal rate in one-shot"},
      {"two_shot_efficiency", &inference.two_shot_efficiency,
       "share of NVLink's nominal rate in two-shot"},
      {"one_shot_limit_2", &one.at(0), "the largest one-shot on 2 GPUs", Basis::fitted, true},
      {"one_shot_limit_4", &one.at(1), "the largest one-shot on 3 or 4", Basis::fitted, true},
      {"one_shot_limit_8", &one.at(2), "the largest one-shot on 5 to 8", Basis::fitted, true},
      {"two_shot_limit_2", &two.at(0), "the largest two-shot on 2 GPUs", Basis::fitted, true},
      {"two_shot_limit_4", &two.at(1), "the largest two-shot on 3 or 4", Basis::fitted, true},
      {"two_shot_limit_8", &two.at(2), "the largest two-shot on 5 to 8", Basis::fitted, true},
  };
}

}  // namespace weft::collectives
