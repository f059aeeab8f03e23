# The section `cluster`

node:
  like: section
  properties:
    gpus_per_node: {like: count, description: GPUs in a node}
    nodes_per_domain: {like: count, description: "Nodes in one NVLink domain, such as 18 for an NVL72 rack"}
    nvlink: {enum: [switch, mesh, none], description: How NVLink joins a node's GPUs}
    nvlink_bandwidth: {like: rate, description: "For each GPU, in one direction"}
    pcie_bandwidth: {like: rate, description: "For each GPU, in one direction"}
    host_bandwidth: {like: rate, description: Between a GPU and host memory}
    nics_per_node: {like: count, description: NICs in a node; by default one for each GPU}
    nic_bandwidth: {like: rate, description: For each NIC}
    node_links:
      like: list
      description: Links inside a node. Any that is not between GPUs replaces the standard PCIe tree
      items:
        like: entry
        required: [from, to, bandwidth]
        properties:
          from: {like: node_part}
          to: {like: node_part}
          bandwidth: {like: rate, description: In each direction}
node_part:
  type: string
  pattern: '^(gpu|nic|pcie|host)[0-9]+$'
  description: gpuN, nicN, pcieN or hostN

cluster:
  like: node
  properties:
    preset: {like: cluster_names, description: The built-in cluster that the other keys override}
    file: {like: path, description: "A cluster file, or a topology in another tool's format"}
    gpus: {like: count, description: GPUs in the cluster. The last node may be partly used}
    nodes:
      like: list
      description: Runs of different nodes. Each takes what it leaves out from this section
      items:
        like: node
        properties:
          count: {like: count, description: Nodes of this kind}
    nvls: {like: flag, description: Whether the NVSwitches can reduce}
    transport: {enum: [infiniband, roce, efa], description: What the NICs speak}
    projected: {like: flag, description: "Whether results warn that the figures are announced, not measured"}
    fabric: {like: fabric, description: The network between nodes}
    packets: {like: packets, description: "Queues and flow control, for the packet backend"}
    faults: {like: list, items: {like: fault}, description: Slow or dead parts}
    prices:
      like: section
      description: For a cost in results, in any one currency
      properties:
        gpu: {like: amount, description: Of one GPU}
        nic: {like: amount, description: Of one NIC}
        switch: {like: amount, description: Of one switch}
        cable: {like: amount, description: Of one cable}

fabric:
  like: section
  properties:
    kind:
      enum: [rail_optimized, fat_tree, rail_only, dragonfly, torus, graph]
      description: Its shape. The first three are Clos networks
    routing:
      enum: [adaptive, dmodk, ecmp, valiant]
      description: How connections choose paths; by default adaptive, or ecmp under roce
    queue_pairs: {like: count, description: "Under ecmp, the paths over which a connection is split"}
    sharp: {like: flag, description: Whether the switches of a Clos network can reduce}
    link_latency: {like: time, description: Of a cable and the switch behind it}
    ports_per_leaf: {like: count, description: "Clos, dragonfly: NIC ports on a leaf or router"}
    oversubscription:
      description: "Clos, dragonfly: capacity below the leaves over capacity above; or a list by tier"
      anyOf: [{type: number, minimum: 1}, {like: list, items: {type: number, minimum: 1}}]
    radix: {like: count, minimum: 4, description: "Clos: ports on a switch"}
    tiers: {like: count, maximum: 4, description: "Clos: exactly this many tiers of switches"}
    leaves_per_pod: {like: count, minimum: 2, description: "Clos, with three tiers or more"}
    planes: {like: count, description: "Clos: copies of the network, each with a share of every NIC"}
    routers_per_group: {like: count, description: "Dragonfly: routers joined each to each"}
    dimensions: {like: counts, description: "Torus: nodes along each dimension, such as [8, 8, 4]"}
    link_bandwidth: {like: rate, description: "Torus: of a link between routers"}
    switches:
      like: list
      description: "Graph: the switches, each a name or a name with its ports"
      items:
        anyOf:
          - {like: name}
          - like: entry
            required: [name]
            properties:
              name: {like: name, description: A name of its own}
              ports: {like: count, description: The most cables that it takes}
    links:
      like: list
      description: "Graph: the cables"
      items:
        like: entry
        required: [from, to]
        properties:
          from: {like: name, description: "A switch, or a NIC such as node0/nic0"}
          to: {like: name, description: "A switch, or a NIC such as node0/nic0"}
          bandwidth: {like: rate, description: Of one cable; by default a NIC's}
          latency: {like: time, description: By default link_latency}
          cables: {like: count, description: Cables side by side}

fault:
  like: entry
  oneOf:
    - {required: [gpu, speed]}
    - {required: [nic, speed]}
    - {required: [link, speed]}
    - {required: [switch, speed]}
    - {required: [jitter]}
  properties:
    gpu: {like: name, description: "A slow GPU, such as 17 or node2/gpu1"}
    nic: {like: name, description: "A slow or dead NIC, such as 40 or node5/nic0"}
    link: {type: [string, array], description: "A slow or dead link, such as [leaf0, spine3]"}
    switch: {like: name, description: "A slow or dead switch, such as spine3"}
    speed: {like: share, description: The share of its speed that is left}
    at: {like: time, description: When the fault begins; by default at the start}
    jitter: {like: share, description: "The relative deviation of every kernel's time, as a fault of its own"}

packets:
  like: section
  properties:
    mtu: {like: size, description: The largest payload}
    header: {like: size, description: What a packet adds on the wire}
    buffer: {like: size, description: A switch's queue for each cable and lane}
    flow_control: {enum: [credits, pfc, none], description: What keeps a full queue from dropping packets}
    lanes: {like: count, maximum: 8, description: Virtual lanes. A packet moves up one at each switch}
    timeout: {like: time, description: "Without flow control, the silence after which a sender goes back"}
    congestion_control: {enum: [none, dcqcn, window], description: How senders react to marks}
    ecn:
      like: section
      description: When switches mark packets
      properties:
        min: {like: size, description: The queue at which marking starts}
        max: {like: size, description: The queue above which every packet is marked}
        probability: {like: share, description: Of a mark at max}
    dcqcn:
      like: section
      description: The parameters of DCQCN
      properties:
        gain: {like: share, description: The weight of news in the estimate of congestion}
        notification_interval: {like: time, description: The least time between two notifications}
        timer: {like: time, description: The time between increases of the rate}
        byte_counter: {like: size, description: The bytes between increases of the rate}
        increase: {like: share, description: "The additive step, as a share of the line rate"}
        hyper_increase: {like: share, description: "The larger step, as a share of the line rate"}
        min_rate: {like: share, description: "The lowest rate, as a share of the line rate"}
    window:
      like: section
      description: The parameters of the window scheme
      properties:
        round_trips: {like: amount, description: "The largest window, in round trips at the line rate"}
        gain: {like: share, description: The weight of news in the estimate of congestion}
