# Written by: ring.py --gpus-per-node 4
version: 1
op: all_reduce
ranks: 4
chunks: 4
transfers:
  - {"step": 0, "from": 0, "to": 1, "chunk": 0, "reduce": true}
  - {"step": 0, "from": 1, "to": 2, "chunk": 1, "reduce": true}
  - {"step": 0, "from": 2, "to": 3, "chunk": 2, "reduce": true}
  - {"step": 0, "from": 3, "to": 0, "chunk": 3, "reduce": true}
  - {"step": 1, "from": 0, "to": 1, "chunk": 3, "reduce": true}
  - {"step": 1, "from": 1, "to": 2, "chunk": 0, "reduce": true}
  - {"step": 1, "from": 2, "to": 3, "chunk": 1, "reduce": true}
  - {"step": 1, "from": 3, "to": 0, "chunk": 2, "reduce": true}
  - {"step": 2, "from": 0, "to": 1, "chunk": 2, "reduce": true}
  - {"step": 2, "from": 1, "to": 2, "chunk": 3, "reduce": true}
  - {"step": 2, "from": 2, "to": 3, "chunk": 0, "reduce": true}
  - {"step": 2, "from": 3, "to": 0, "chunk": 1, "reduce": true}
  - {"step": 3, "from": 0, "to": 1, "chunk": 1, "reduce": false}
  - {"step": 3, "from": 1, "to": 2, "chunk": 2, "reduce": false}
  - {"step": 3, "from": 2, "to": 3, "chunk": 3, "reduce": false}
  - {"step": 3, "from": 3, "to": 0, "chunk": 0, "reduce": false}
  - {"step": 4, "from": 0, "to": 1, "chunk": 0, "reduce": false}
  - {"step": 4, "from": 1, "to": 2, "chunk": 1, "reduce": false}
  - {"step": 4, "from": 2, "to": 3, "chunk": 2, "reduce": false}
  - {"step": 4, "from": 3, "to": 0, "chunk": 3, "reduce": false}
  - {"step": 5, "from": 0, "to": 1, "chunk": 3, "reduce": false}
  - {"step": 5, "from": 1, "to": 2, "chunk": 0, "reduce": false}
  - {"step": 5, "from": 2, "to": 3, "chunk": 1, "reduce": false}
  - {"step": 5, "from": 3, "to": 0, "chunk": 2, "reduce": false}
