# The NVLinks of a DGX-1 with V100s, a cube mesh without a switch. All else is the a100 preset's,
# so this shows the wiring and does not predict that machine.
version: 1
cluster:
  preset: a100
  gpus: 8
  nvlink: none
  node_links:
    - {from: gpu0, to: gpu1, bandwidth: 25GB/s}
    - {from: gpu0, to: gpu2, bandwidth: 25GB/s}
    - {from: gpu0, to: gpu3, bandwidth: 50GB/s}
    - {from: gpu0, to: gpu4, bandwidth: 50GB/s}
    - {from: gpu1, to: gpu2, bandwidth: 50GB/s}
    - {from: gpu1, to: gpu3, bandwidth: 25GB/s}
    - {from: gpu1, to: gpu5, bandwidth: 50GB/s}
    - {from: gpu2, to: gpu3, bandwidth: 50GB/s}
    - {from: gpu2, to: gpu6, bandwidth: 25GB/s}
    - {from: gpu3, to: gpu7, bandwidth: 25GB/s}
    - {from: gpu4, to: gpu5, bandwidth: 25GB/s}
    - {from: gpu4, to: gpu6, bandwidth: 25GB/s}
    - {from: gpu4, to: gpu7, bandwidth: 50GB/s}
    - {from: gpu5, to: gpu6, bandwidth: 50GB/s}
    - {from: gpu5, to: gpu7, bandwidth: 25GB/s}
    - {from: gpu6, to: gpu7, bandwidth: 50GB/s}
