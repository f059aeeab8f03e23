cluster: {preset: ideal, gpus: 8, fabric: {kind: torus, dimensions: [4, 2]}}
jobs:
  - {name: a, gpus: 4, workload: {kind: collective, op: all_gather, size: 1MiB}}
  - {name: b, gpus: 4, after: a, workload: {kind: collective, op: broadcast, size: 8}}
simulation: {backend: analytical, fold: false, seed: 2}
