# Workloads of the kind `program`

programs:
  like: any_workload
  properties:
    file: {like: path, description: "A file that holds groups, blocks, programs and idle_part"}
    idle_part: {like: part, description: Where the time after a rank's last operation is counted}
    groups:
      type: [object, "null"]
      description: Named groups of ranks
      additionalProperties:
        anyOf:
          - {like: rank_groups}
          - like: entry
            required: [members]
            properties:
              members: {like: rank_groups, description: "One group, or a list of disjoint groups"}
              part: {like: part, description: Where waiting for a transfer is counted}
              waiting_part: {like: part, description: Where waiting for another member is counted}
    blocks:
      type: [object, "null"]
      description: Named lists of operations that any program may run
      additionalProperties: {like: ops}
    programs:
      like: list
      description: A rank runs at most one, and idles if it has none
      items:
        like: entry
        required: [ranks, ops]
        properties:
          ranks: {like: indices, description: "The ranks that run it, such as 0-7,16"}
          name: {like: name, description: For results and the trace}
          streams:
            description: The only streams that it may use, the main one first
            anyOf: [{like: name}, {like: list, items: {like: name}}]
          counters:
            type: [object, "null"]
            description: How the passes of loops are numbered in the trace
            additionalProperties: {like: counter}
          ops: {like: ops, description: "Its operations, in order"}

counter:
  like: section
  properties:
    name: {like: name, description: In the trace; by default its key}
    first: {like: integer, description: The number of the first pass}
    step: {like: integer, description: What each pass adds}
    period: {like: natural, description: The passes after which it starts again; 0 for never}

part: {enum: [compute, optimizer, host, pipeline_bubble, tp, cp, ep, pp, dp, other]}
ops: {like: list, items: {$ref: "#/definitions/op"}}
op:
  like: entry
  minProperties: 1
  properties:
    compute: {like: time, description: Runs a kernel}
    delay: {like: time, description: "Does nothing, as when waiting for the host"}
    all_reduce: {like: size, description: A collective of this whole buffer}
    all_gather: {like: size, description: A collective of this whole output}
    reduce_scatter: {like: size, description: A collective of this whole input}
    alltoall:
      description: All that one rank sends; or a matrix of sizes, with a row for each sender
      anyOf: [{like: size}, {like: list, items: {like: list, items: {like: size}}}]
    broadcast: {like: size, description: A collective from the root}
    reduce: {like: size, description: A collective to the root}
    sendrecv: {like: size, description: Every rank sends this to the next}
    send: {like: size, description: A message to one member}
    receive: {like: size, description: A message from one member}
    batch: {like: ops, description: "Posts sends and receives together, and waits for them all"}
    flow: {like: size, description: Starts raw traffic to a rank and goes on}
    copy_to_host: {like: size, description: Copies over the host link}
    copy_to_gpu: {like: size, description: Copies over the host link}
    allocate: {like: size, description: Adds to the memory in use}
    free: {like: size, description: Takes from the memory in use}
    record: {like: name, description: Marks an event on this stream}
    wait: {like: name, description: Waits for an event}
    repeat: {like: natural, description: Runs ops or a block this many times}
    block: {like: name, description: Runs a named block}
    ops: {like: ops, description: What a repeat runs}
    counter: {like: name, description: Numbers a repeat's passes in the trace}
    stream: {like: name, description: The stream that it runs on; by default the main one}
    name: {like: name, description: For the trace}
    category: {like: name, description: "Of a kernel, for the trace"}
    part: {like: part, description: Where a kernel or delay is counted}
    sensitivity: {like: amount, description: How much communication slows this kernel}
    pressure: {like: amount, description: How much this transfer slows kernels}
    group: {like: name, description: The group of a transfer; by default all ranks}
    root: {like: natural, description: "For broadcast and reduce, a position in the group"}
    duration: {like: time, description: "A collective's time, in place of the network's"}
    to: {like: peer, description: "A position in the group, or an offset such as self+1. For a flow, a rank"}
    from: {like: peer, description: "A position in the group, or an offset such as self-1"}
    tag: {like: integer, description: A send matches a receive with the same tag}
    buffered: {like: flag, description: Whether a send goes on without waiting for its receive}
    id: {like: natural, description: A flow's number in results}
peer: {type: [integer, string], minimum: 0, pattern: '^[0-9]+$|^self *[-+] *[0-9]+$'}
