version: 1
groups: {tp: [0-1, 2-3], pp: {members: [[0, 2], [1, 3]], part: pp}}
blocks:
  layer: [{compute: 30us, name: mlp, sensitivity: 0.5}, {all_reduce: 1MiB, group: tp}]
programs:
  - ranks: 0-3
    streams: [main, side]
    counters: {layer: {first: 1, period: 4}}
    ops:
      - {allocate: 1GiB}
      - {repeat: 2, block: layer, counter: layer}
      - {record: done}
      - {wait: done, stream: side}
      - batch: [{send: 4KiB, to: self+1, group: pp, tag: 1}, {receive: 4KiB, from: self-1, group: pp, tag: 1}]
        stream: side
      - {alltoall: [[0, 8], [16, 0]], group: tp}
      - {broadcast: 64, root: 1, group: tp, duration: 5us}
      - {copy_to_host: 1MB}
      - {free: 1GiB}
  - ranks: 4
    ops: [{delay: 1us}, {flow: 1MB, to: 5}]
