# Ten GEMMs, each beside an all-gather that slows it while both run.
version: 1
cluster:
  preset: h100
  gpus: 8
workload:
  kind: program
  groups: {tp: 0-7}
  programs:
    - ranks: 0-7
      ops:
        - repeat: 10
          ops:
            - {record: start}
            - {wait: start, stream: tp}
            # The collective's thread blocks take 24 of the 132 multiprocessors.
            - {all_gather: 512MiB, group: tp, stream: tp, pressure: 0.22}
            - {record: gathered, stream: tp}
            # 8192 x 8192 x 8192 at 700 TFLOP/s.
            - {compute: 1.57ms, name: gemm, category: gemm}
            - {wait: gathered}
