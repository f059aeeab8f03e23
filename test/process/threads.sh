#!/usr/bin/env bash
# Runs all that uses threads, for a build with ThreadSanitizer: a sweep, and a search.
set -euo pipefail
weft=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TSAN_OPTIONS=halt_on_error=1

# A program built without it would pass whatever it did.
TSAN_OPTIONS=help=1 "$weft" --version >"$work/flags" 2>&1
grep -q ThreadSanitizer "$work/flags" || { echo "$weft does not run under ThreadSanitizer" && exit 1; }

cat >"$work/scenario.yaml" <<'END'
cluster: {preset: h100, gpus: 16}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 4}
  seq_length: 2048
  global_batch: 16
END
cat >"$work/study.yaml" <<'END'
scenario: scenario.yaml
sweep:
  workload.parallel.tp: [1, 2, 3, 4]
  cluster.nic_bandwidth: [100Gb/s, 200Gb/s, 400Gb/s]
END

"$weft" sweep "$work/study.yaml" --out "$work/results" --jobs 4 | tail -n 1
"$weft" search "$work/scenario.yaml" --jobs 4 >/dev/null
echo "ThreadSanitizer found no race"
