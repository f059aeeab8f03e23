version: 1
scenario: scenario.yaml
sweep:
  cluster.sites.bandwidth: [100Gb/s, 1.6Tb/s]
