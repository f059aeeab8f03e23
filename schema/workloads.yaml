# The section `workload`, by its kind

workload:
  type: object
  properties:
    kind:
      enum: [training, inference, program, collective, flows, moe, aicb, chakra, kineto]
      description: What runs. It decides the other keys
  allOf:
    - {if: {required: [kind], properties: {kind: {const: training}}}, then: {like: training}}
    - {if: {required: [kind], properties: {kind: {const: inference}}}, then: {like: inference}}
    - {if: {required: [kind], properties: {kind: {const: program}}}, then: {like: programs}}
    - {if: {required: [kind], properties: {kind: {const: collective}}}, then: {like: collective}}
    - {if: {required: [kind], properties: {kind: {const: flows}}}, then: {like: flows}}
    - {if: {required: [kind], properties: {kind: {const: moe}}}, then: {like: moe}}
    - {if: {required: [kind], properties: {kind: {const: aicb}}}, then: {like: aicb}}
    - {if: {required: [kind], properties: {kind: {const: chakra}}}, then: {like: chakra}}
    - {if: {required: [kind], properties: {kind: {const: kineto}}}, then: {like: kineto}}

any_workload:
  like: entry
  properties:
    kind: true
    gpus: {like: count, description: "The GPUs that it uses, if not all. A job gives its own instead"}
    placement:
      description: Which nodes it takes, by a policy or as a list
      anyOf: [{enum: [packed, spread, random]}, {like: indices}]

collective:
  like: any_workload
  properties:
    op: {like: operation, description: The collective}
    size: {like: size, description: "The whole buffer, as in nccl-tests"}
    root: {like: natural, description: "For broadcast and reduce, a position in the group"}
    repeat: {like: count, description: "How many to run, one after another"}
    groups: {like: rank_groups, description: "One group, or disjoint groups that run at once"}

flows:
  like: any_workload
  properties:
    file: {like: path, description: "A table with the columns src, dst, bytes and start_s"}

moe:
  like: any_workload
  properties:
    tokens: {like: count, description: On each GPU}
    hidden: {like: count, description: The width of a token}
    experts: {like: count, description: On all GPUs together}
    top_k: {like: count, description: Experts for each token}
    skew: {like: skew}
    phase: {enum: [dispatch, combine, both], description: What is timed}
    dispatcher: {like: dispatcher}
    dispatch_dtype: {enum: [fp8, bf16], description: Of dispatched tokens}
    sms: {like: count, description: The multiprocessors of DeepEP's kernels}
    sm_rate: {like: rate, description: The tokens that each of them delivers}

aicb:
  like: any_workload
  properties:
    file: {like: path, description: A workload in AICB's format}
    schedule: {like: schedule}
    vp: {like: count, description: Chunks on each stage}

recorded:
  like: any_workload
  properties:
    collectives: {enum: [simulate, measured], description: Whether transfers are timed on the cluster or keep their recorded time}
    compute_speed: {like: amount, description: 2 halves every kernel's time}
    host_speed: {like: amount, description: 2 halves the host's work and launch gaps}

chakra:
  like: recorded
  properties:
    prefix: {like: path, description: Of the files PREFIX.RANK.et}
    groups: {like: path, description: A JSON file of each group's ranks; by default PREFIX.json}
    dimensions: {like: list, items: {like: count}, description: "The network's dimensions, for traces with involved_dim"}

kineto:
  like: recorded
  properties:
    path: {like: paths, description: "PyTorch profiles, or folders of them"}
    step: {like: integer, description: "The N of ProfilerStep#N; by default the first"}
    start: {enum: [recorded, together], description: Whether each rank starts as late as it did}
