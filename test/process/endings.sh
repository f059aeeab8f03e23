#!/usr/bin/env bash
# How the real program ends when it cannot write, or is stopped.
# usage: endings.sh WEFT, from the top of the source tree
set -uo pipefail

scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
weft=$(readlink -f "$1")
cp -r examples "$scratch"
readonly weft scratch examples=$scratch/examples out=$scratch/out
failures=0

start() {
  title=$1
  cd "$scratch" && rm -rf "$out" && mkdir "$out" && cd "$out" || exit
}

# expect STATUS PATTERN: of the command that set $status and $said. It must have left no file.
expect() {
  local left
  left=$(find "$out" -type f)
  # shellcheck disable=SC2053  # a pattern
  [[ $status == "$1" && $said == $2 && -z $left ]] && return
  echo "FAILED: $title: status $status, said '$said', left '$left'"
  failures=$((failures + 1))
}

# attempt SETUP COMMAND...: runs COMMAND after the shell command SETUP.
attempt() {
  said=$(eval "$1" && shift && "$@" 2>&1 >/dev/null)
  status=$?
}

# Each of these writes under the working directory.
head -n 5 "$examples/calibration/b200_simumax.csv" >"$scratch/runs.csv"
head -n 9 "$examples/calibration/h200_allreduce.csv" >"$scratch/sweep.csv"
echo "{scenario: examples/flows.yaml, sweep: {cluster.gpus: [8, 16]}}" >"$scratch/study.yaml"
readonly flows="run ../examples/flows.yaml"
readonly writers=(
  "$flows --trace t.pftrace" "$flows --trace t.json.gz" "$flows --flows-out f.csv"
  "$flows --links-out l.csv" "$flows --export-program p.yaml" "$flows --export-chakra job"
  "topology --cluster h100 --gpus 16 --dot f.dot --svg f.svg"
  "simai -w ../examples/aicb.txt -g 16"
  "calibrate ../sweep.csv -o mine.yaml"
  "score ../runs.csv --export runs" "$flows --report r.html"
  "search ../examples/llama3-70b.yaml --tp 8 --cp 1 --pp 4 --vp 1 -o best.yaml"
  "sweep ../study.yaml --out results"
)

# Root may write anywhere, unless it gives that right up.
unprivileged=()
if ((EUID == 0)); then unprivileged=(setpriv --bounding-set -dac_override --inh-caps -dac_override); fi
"${unprivileged[@]}" true || echo "skipped: unwritable folders, as root cannot drop its rights here"

for writer in "${writers[@]}"; do
  read -ra words <<<"$writer"
  start "a full disk: $writer"
  attempt 'ulimit -f 0' "$weft" "${words[@]}"
  expect 1 '*error: *: cannot be written: File too large'

  "${unprivileged[@]}" true 2>/dev/null || continue
  start "an unwritable folder: $writer"
  attempt 'chmod a-w .' "${unprivileged[@]}" "$weft" "${words[@]}"
  expect 1 '*error: *: cannot be written: Permission denied'
done

# Each worker may cost its study one descriptor, or a machine with many cores would run out.
start "many workers"
echo "{scenario: examples/flows.yaml, sweep: {simulation.seed: [$(seq -s, 24)]}}" >../seeds.yaml
attempt 'ulimit -n 64' "$weft" sweep ../seeds.yaml --dry-run --jobs 24
expect 0 ''

start "one of several outputs fails"
attempt : "$weft" run "$examples/flows.yaml" --trace t.pftrace --flows-out f.csv \
  --export-chakra job --links-out l.csv --export-program /dev/full
expect 1 '*/dev/full: cannot be written: No space left on device'
attempt : "$weft" topology --cluster h100 --gpus 16 --dot f.dot --svg /dev/full
expect 1 '*/dev/full: cannot be written: No space left on device'
attempt : "$weft" score ../runs.csv --export runs --report /dev/full
expect 1 '*/dev/full: cannot be written: No space left on device'

start "standard output is full"
said=$("$weft" presets 2>&1 >/dev/full)
status=$?
expect 1 'error: cannot write to standard output'

start "standard output is closed"
said=$("$weft" presets 2>&1 >&-)
status=$?
expect 1 'error: cannot write to standard output'

# The list of links is longer than a pipe holds, so the writer is still there when the reader goes.
start "a closed pipe"
env --default-signal=PIPE "$weft" run "$examples/flows.yaml" --set cluster.gpus=4096 \
  --flows-out f.csv --links-out /dev/stdout 2>"$scratch/said" | true
status=${PIPESTATUS[0]} said=$(<"$scratch/said")
expect 141 ''

# Opening a pipe that nobody reads holds the export up after three of its eight ranks.
for signal in INT TERM; do
  start "SIG$signal in the middle of an export"
  mkfifo job.3.et
  env --default-signal=INT "$weft" run "$examples/flows.yaml" --trace t.pftrace \
    --export-chakra job >"$scratch/said" 2>&1 &
  while (($(find . -type f | wc -l) < 5)) && kill -0 $!; do sleep 0.02; done
  kill -s "$signal" $!
  wait $! 2>/dev/null
  status=$? said=$(<"$scratch/said")
  expect $((128 + $(kill -l "$signal"))) ''
done

((failures == 0))
