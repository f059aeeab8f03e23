#!/usr/bin/env bash
# Opens every kind of report in Chromium, or skips that where it is not installed.
# With WEFT_NEEDS_BROWSER set it fails instead of skipping.
set -euo pipefail

browser=${WEFT_CHROMIUM:-$(command -v chromium || command -v google-chrome || true)}
if [[ -z $browser ]] || ! command -v node >/dev/null; then
  needs="this needs Node 20, and Chromium on PATH or in WEFT_CHROMIUM"
  if [[ -n ${WEFT_NEEDS_BROWSER:-} ]]; then
    echo "WEFT_NEEDS_BROWSER is set, but $needs"
    exit 1
  fi
  echo "skipped: $needs"
  exit 77
fi
exec node "$(dirname "$0")/reports_test.mjs" "$1" "$browser"
