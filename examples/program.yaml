# A two-stage pipeline written by hand, with four tensor-parallel GPUs in each stage.
# docs/programs.md describes every key.
version: 1
cluster:
  preset: h100
  gpus: 8
workload:
  kind: program
  groups:
    tp: [0-3, 4-7]
    pp: [[0, 4], [1, 5], [2, 6], [3, 7]]
  blocks:
    layer:
      - {compute: 300us, name: attention}
      - {all_reduce: 16MiB, group: tp}
      - {compute: 500us, name: mlp}
      - {all_reduce: 16MiB, group: tp}
  programs:
    - ranks: 0-3
      name: stage 0
      counters: {layer: {period: 4}}
      ops:
        - repeat: 8
          name: forward
          counter: micro_batch
          ops:
            - {repeat: 4, block: layer, name: layer, counter: layer}
            # The send has its own stream, so the next micro-batch need not wait for it.
            - {record: output}
            - {wait: output, stream: pp}
            - {send: 4MiB, to: self+1, group: pp, stream: pp}
    - ranks: 4-7
      name: stage 1
      counters: {layer: {first: 4, period: 4}}
      ops:
        - repeat: 8
          name: forward
          counter: micro_batch
          ops:
            - {receive: 4MiB, from: self-1, group: pp}
            - {repeat: 4, block: layer, name: layer, counter: layer}
