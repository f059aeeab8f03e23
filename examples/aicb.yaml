# A small workload in AICB's format, with made-up times: two stages and four micro-batches.
version: 1
cluster:
  preset: h100
  gpus: 16
workload:
  kind: aicb
  file: aicb.txt
