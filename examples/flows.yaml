# Four flows into one 50 GB/s NIC, and one that has its links to itself.
# `--flows-out times.csv` writes when each ends; flows.csv says what to expect.
version: 1
cluster:
  preset: ideal
  gpus: 8
workload:
  kind: flows
  file: flows.csv
