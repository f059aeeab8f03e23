# Values that many keys share
#
# Each file in this folder is a map of JSON Schema (draft 7) definitions, with one addition:
# `like: NAME` copies in what a schema lacks from another definition, at any depth.
# api/schema/schema.cpp puts them together, and adds those that it can take from the readers.
# test/schema/schema_test.py fails when they and the readers disagree.

section: {type: [object, "null"], additionalProperties: false}
entry: {type: object, additionalProperties: false}
list: {type: array}

flag: {type: boolean}
count: {type: integer, minimum: 1}
natural: {type: integer, minimum: 0}
integer: {type: integer}
amount: {type: number, minimum: 0}
share: {type: number, minimum: 0, maximum: 1}
name: {type: [string, number]}
path: {type: string, minLength: 1}
paths: {anyOf: [{like: path}, {like: list, items: {like: path}}]}
counts: {anyOf: [{like: count}, {like: list, items: {like: count}}]}

size:
  type: [string, integer]
  minimum: 0
  pattern: '^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *(B|KiB|MiB|GiB|TiB|KB|kB|MB|GB|TB)?$'
  patternErrorMessage: Write a size, such as 4096, 64MiB or 1.5GB.
time:
  type: [string, integer]
  minimum: 0
  maximum: 0
  pattern: '^0$|^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *(ps|ns|us|ms|s|µs|μs|min|h)$'
  patternErrorMessage: Write a time with its unit, such as 500ns, 1.5us or 2ms.
rate:
  type: string
  pattern: '^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *(B/s|KB/s|MB/s|GB/s|TB/s|Mb/s|Gb/s|Tb/s|Mbps|Gbps|MiB/s|GiB/s)$'
  patternErrorMessage: Write a rate with its unit, such as 400Gb/s or 50GB/s.
rate_or_unlimited: {anyOf: [{like: rate}, {enum: [unlimited]}]}

index_range:
  type: [string, integer]
  minimum: 0
  pattern: '^[0-9][-0-9:, ]*$'
  patternErrorMessage: Write indices, such as 3, 0-7,16 or 0-63:8.
indices: {anyOf: [{like: index_range}, {like: list, items: {like: index_range}}]}
rank_groups: {anyOf: [{like: index_range}, {like: list, items: {like: indices}}]}

version: {like: count, const: 1, description: The version of the file's format}
operation:
  enum: [all_reduce, all_gather, reduce_scatter, alltoall, broadcast, reduce, sendrecv]
