cluster:
  preset: a100
  nodes: [{gpus_per_node: 2, nics_per_node: 1}, {gpus_per_node: 3, nics_per_node: 1}]
  fabric:
    kind: graph
    switches: [left, {name: right, ports: 8}]
    links:
      - {from: node0/nic0, to: left}
      - {from: node1/nic0, to: right}
      - {from: left, to: right, bandwidth: 100Gb/s, cables: 2, latency: 1us}
workload: {kind: collective, op: alltoall, size: 5MB}
