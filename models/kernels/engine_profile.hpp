#pragma once

#include <span>
#include <string>

#include "core/keys.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::models {

/// What differs between inference engines on the same GPU: `workload.engine`. Times are in seconds,
/// and the GPU's `host_slowness` multiplies them. engine_profile.cpp says what each means.
struct EngineProfile {
  std::string name;
  bool fused_all_reduce = false;
  bool trims_cache = true;
  double logit_bytes = 0;
  double launch_time = 0;
  double expert_launch_time = 0;
  double exchange_wait = 0;
  double step_gap = 0;
  double step_host_time = 0;
  double request_host_time = 0;
  double intake_time = 0;
  double tokenize_time = 0;
  double chunk_time = 0;
  double response_time = 0;
};

std::span<const FittedParameter<EngineProfile>> engine_parameters();

/// A preset's name, or `{preset: NAME, KEY: ...}`. Reading leaves a map of every figure.
Type<EngineProfile> engine_type();

}  // namespace weft::models
