# Mixtral 8x7B on 64 H100s, in a first guess at a layout. To find a better one:
#   weft search examples/mixtral-8x7b.yaml -o best.yaml
version: 1
cluster:
  preset: h100
  gpus: 64
workload:
  kind: training
  model: mixtral-8x7b
  seq_length: 4096
  global_batch: 256
  parallel: {pp: 4, ep: 8}
  overlap: [tp, grad_reduce, param_gather, p2p]
