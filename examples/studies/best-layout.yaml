# What does a slower network cost a job that adapts its layout to it? docs/studies.md has the finding.
version: 1
scenario: ../llama3-70b.yaml
set: {cluster.gpus: 128}
sweep:
  cluster.nic_bandwidth: [25Gb/s, 100Gb/s, 400Gb/s]
search:
  cp: 1
  micro_batch: 1
