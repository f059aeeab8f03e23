version: 1
cluster: {preset: h100, gpus: 24, transport: roce}
workload: {kind: flows, file: flows.csv}
