#!/usr/bin/env bash
# Runs one test of reports in Chromium, or skips it where that is not installed.
# With WEFT_NEEDS_BROWSER set it fails instead of skipping.
# usage: run.sh WEFT FOLDER SCRIPT [ARGUMENT...], from the top of the tree.
# npm installs Playwright in FOLDER.
set -euo pipefail
here=$(dirname "$0")
readonly weft=$1 folder=$2 script=$3 here

skip() {
  if [[ -n ${WEFT_NEEDS_BROWSER:-} ]]; then
    echo "WEFT_NEEDS_BROWSER is set, but $*"
    exit 1
  fi
  echo "skipped: $*"
  exit 77
}

# Ubuntu has Chromium only as a snap, so Chrome serves too.
browser=${WEFT_CHROMIUM:-$(command -v chromium || command -v google-chrome)} ||
  skip "this needs Chromium, on PATH or in WEFT_CHROMIUM"
command -v npm >/dev/null || skip "this needs Node 20 and npm"

# Tests may start together, and one installs for all.
mkdir -p "$folder"
exec 9>"$folder/install.lock"
flock 9
if ! cmp -s "$here/package.json" "$folder/installed.json"; then
  install -D -m 644 "$here/package.json" "$folder/package.json"
  npm install --prefix "$folder" --include=dev --ignore-scripts --no-audit --no-fund ||
    skip "npm could not install playwright-core"
  cp "$folder/package.json" "$folder/installed.json"
fi
exec 9>&-
NODE_PATH=$folder/node_modules exec node "$script" "$weft" "$browser" "${@:4}"
