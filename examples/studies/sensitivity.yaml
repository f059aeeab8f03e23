# Which fitted figures does an answer lean on? Each case doubles one time of the h100 preset, or
# takes a fifth off an efficiency. docs/studies.md has the finding.
version: 1
scenario:
  cluster: {preset: h100, gpus: 32}
  workload: {kind: collective, op: all_reduce}
cases:
  - name: preset
  - {name: launch, set: {collectives.profile.launch: 9.05us}}
  - {name: latency, set: {collectives.profile.infiniband.latency: 9.39us}}
  - {name: flush, set: {collectives.profile.infiniband.flush: 20.7us}}
  - {name: post, set: {collectives.profile.infiniband.post: 8.54us}}
  - {name: nic efficiency, set: {collectives.profile.infiniband.efficiency: 0.787}}
sweep:
  workload.size: [64KiB, 16MiB, 512MiB]
