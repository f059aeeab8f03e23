version: 1
cluster:
  preset: h100
  gpus: 16
  sites: {count: 2, bandwidth: 1.6Tb/s, latency: 100us}
  faults: [{gpu: 1, speed: 0.5}]
  power: {preset: typical}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 4}
  seq_length: 2048
  global_batch: 16
  parallel: {tp: 2, pp: 2, across_sites: pp}
campaign:
  tokens: 1e9
  mtbf: {gpu: 100h}
  checkpoint: {time: 5s}
  restart_time: 1min
