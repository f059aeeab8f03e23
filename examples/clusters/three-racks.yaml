# Three racks of two nodes, whose switches are joined in a triangle of thin, unequal links.
version: 1
cluster:
  preset: h100
  gpus: 24
  gpus_per_node: 4
  nics_per_node: 1
  fabric:
    kind: graph
    switches: [a, b, c]
    links:
      - {from: node0/nic0, to: a}
      - {from: node1/nic0, to: a}
      - {from: node2/nic0, to: b}
      - {from: node3/nic0, to: b}
      - {from: node4/nic0, to: c}
      - {from: node5/nic0, to: c}
      - {from: a, to: b, bandwidth: 200Gb/s}
      - {from: b, to: c, bandwidth: 100Gb/s}
      - {from: c, to: a, bandwidth: 100Gb/s}
