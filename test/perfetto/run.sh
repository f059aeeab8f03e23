#!/usr/bin/env bash
# Runs the Perfetto test, or skips it where the engine is not installed. .ci/run shows how to get it.
set -euo pipefail

if [[ -z ${WEFT_PERFETTO_DIR:-} ]]; then
  echo "skipped: set WEFT_PERFETTO_DIR to the folder of Perfetto's engine_bundle.js; it needs Node"
  exit 77
fi
exec node "$(dirname "$0")/traces_test.mjs" "$@"
