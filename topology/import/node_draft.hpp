#pragma once

#include <string>
#include <vector>

#include "topology/import/translation.hpp"

namespace weft::topology {

/// The PCIe tree and NVLinks of one node, for the formats that describe no more than that.
class NodeDraft {
 public:
  explicit NodeDraft(Translation& out) : out_(out) {}

  /// Parts of each kind are numbered in the order added. These return the new part's name.
  std::string add_host(int line);
  std::string add_switch(int line, const std::string& parent, Rate bandwidth);
  void add_gpu(int line, const std::string& parent, Rate bandwidth);
  void add_nic(int line, const std::string& parent, Rate bandwidth);

  /// Says that the GPUs are on no NVSwitch, so that their only NVLinks are those added.
  void omit_nvswitch(int line);
  void add_nvlink(int line, int gpu, int peer, Rate bandwidth);

  /// Writes the counts. A node without NICs gets them beside its GPUs.
  void finish(int line);

 private:
  void connect(int line, const std::string& from, const std::string& to, Rate bandwidth);

  Translation& out_;
  std::vector<std::string> gpu_parents_;
  int hosts_ = 0;
  int switches_ = 0;
  int nics_ = 0;
};

}  // namespace weft::topology
