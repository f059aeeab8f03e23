# Which figures does an answer lean on? Each case doubles one time of the h100 preset, or
# takes a fifth off an efficiency. docs/studies.md has the finding.
version: 1
scenario:
  cluster: {preset: h100, gpus: 32}
  workload: {kind: collective, op: all_reduce}
cases:
  - name: preset
  - {name: launch, set: {collectives.profile.launch: 8.79us}}
  - {name: latency, set: {collectives.profile.infiniband.latency: 11.8us}}
  - {name: flush, set: {collectives.profile.infiniband.flush: 11.2us}}
  - {name: message, set: {collectives.profile.infiniband.message: 2.7us}}
  - {name: nic efficiency, set: {collectives.profile.infiniband.efficiency: 0.789}}
sweep:
  workload.size: [64KiB, 16MiB, 512MiB]
