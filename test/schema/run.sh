#!/usr/bin/env bash
# usage: run.sh WEFT, from the top of the source tree
set -euo pipefail

# Debian's modules belong to its own Python, which need not be the first on the path.
for python in python3 /usr/bin/python3; do
  if "$python" -c 'import jsonschema, yaml' 2>/dev/null; then
    WEFT=$1 exec "$python" -B "$(dirname "$0")/schema_test.py"
  fi
done
echo "This test needs Python's jsonschema and yaml, which 'tools/dev test' installs." >&2
exit 1
