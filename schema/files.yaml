# The three kinds of file

cluster_file: {like: setting, title: Weft cluster, required: [cluster]}

setting:
  like: entry
  properties:
    version: {like: version}
    cluster: {like: cluster, description: "The hardware: nodes, fabric and faults"}
    collectives: {like: collectives, description: The communication library}
    compute: {like: compute, description: The GPU's profile}

scenario_file:
  like: scenario
  title: Weft scenario
  required: [cluster]
  oneOf: [{required: [workload]}, {required: [jobs]}]

# A study may leave any part of it to its cases.
scenario:
  like: setting
  properties:
    workload: {$ref: "#/definitions/workload", description: What runs}
    jobs:
      like: list
      description: Several workloads that share the cluster, in place of workload
      items:
        like: entry
        required: [name, gpus, workload]
        properties:
          name: {like: name, description: A name of its own}
          gpus: {like: count, description: Its GPUs. A job takes whole nodes}
          workload: {$ref: "#/definitions/workload", description: What it runs}
          start: {like: time, description: It starts no earlier than this}
          after:
            description: Earlier jobs that must end before it starts
            anyOf: [{like: name}, {like: list, items: {like: name}}]
    simulation:
      like: section
      description: How it is simulated
      properties:
        backend:
          enum: [analytical, flow, packet]
          description: Whether links are never shared, shared as fluids (the default), or queue packets
        fold: {like: flag, description: Whether to replay only one of each class of symmetric ranks}
        seed: {like: natural, description: "For hashed routes, random placement, skew and jitter"}

study_file:
  like: entry
  title: Weft study
  oneOf: [{required: [scenario]}, {required: [recipe]}]
  properties:
    version: {like: version}
    scenario:
      description: The path of a scenario, or the scenario itself
      anyOf: [{like: path}, {like: scenario}]
    recipe: {like: recipe_names, description: "A published configuration, in place of scenario"}
    set: {like: set}
    sweep: {like: sweep}
    zip: {like: zip}
    expect: {like: expect}
    cases:
      like: list
      description: Named cases
      items:
        like: entry
        required: [name]
        properties:
          name: {like: name, description: A name of its own}
          set: {like: set}
          sweep: {like: sweep}
          zip: {like: zip}
          expect: {like: expect}
    search: {like: search, description: Search for each case's best layout among these values}
    timeout: {like: time, description: The wall time that one case may take}

set:
  $ref: "#/definitions/dotted_values"
  description: Dotted scenario keys, with one value each
sweep:
  $ref: "#/definitions/dotted_lists"
  description: Dotted scenario keys, with a list each. Every combination is a case
zip:
  description: Dotted keys with lists of equal length, which advance together; or a list of such groups
  anyOf:
    - {$ref: "#/definitions/dotted_lists"}
    - {like: list, items: {$ref: "#/definitions/dotted_lists"}}

# The keys that are not known in advance: items of lists, and a program's own names.
dotted_keys:
  like: section
  patternProperties: {'\.[0-9]+(\.|$)|^workload\.(groups|blocks)\.': {}}

expect:
  type: [object, "null"]
  description: Dotted fields of the result, each with limits or with the word that it must equal
  additionalProperties:
    anyOf:
      - {type: [string, boolean]}
      - like: entry
        properties:
          min: {type: [number, string], description: "A number, or a quantity with its unit"}
          max: {type: [number, string], description: "A number, or a quantity with its unit"}

search:
  like: section
  properties:
    tp: {like: counts, description: Tensor-parallel degrees}
    cp: {like: counts, description: Context-parallel degrees}
    pp: {like: counts, description: Pipeline depths}
    vp: {like: counts, description: Chunks on each stage}
    ep: {like: counts, description: Expert-parallel degrees}
    micro_batch: {like: counts, description: Sequences in one pass}
    pipeline_layout:
      description: Pipeline layouts
      anyOf: [{type: string}, {like: list, items: {type: [string, array]}}]
    recompute:
      description: What to recompute. Join the parts of one choice with +, as in layernorm+mlp_act
      anyOf:
        - {like: recompute_choice}
        - {like: list, items: {anyOf: [{like: recompute_choice}, {like: list}]}}
    data_parallel:
      description: Kinds of sharding
      anyOf: [{like: sharding}, {like: list, items: {like: sharding}}]
    max_simulations: {like: count, description: Stop a case's search after this many}
recompute_choice:
  anyOf: [{like: recomputed_part}, {enum: [none]}, {type: string, pattern: '\+'}]
