version: 1
preset: h100
transport: infiniband
files:
  - {file: ../osu/allreduce.log, ranks: 16, nodes: 2, nic_bandwidth: 400Gb/s, protocol: LL128}
  - ../measurements/nccl-tests.log
