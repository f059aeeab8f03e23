scenario:
  cluster: {preset: ideal, gpus: 2}
  workload: {kind: flows, file: flow.csv}
sweep:
  cluster.nic_bandwidth: [25GB/s, 100GB/s, fast]
