#!/usr/bin/env bash
# Packs a build as a .deb, unpacks it, and runs a recipe from an empty folder.
# usage: deb.sh BUILD_FOLDER
set -euo pipefail
trap 'echo "FAILED: line $LINENO: $BASH_COMMAND"' ERR

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
readonly build=$1 scratch
cd "$scratch"

cpack --config "$build/CPackConfig.cmake" -B "$scratch"
dpkg-deb --extract weft_*.deb root
for file in doc/weft/copyright weft/{docs/install.md,examples/llama3-70b.yaml,schema/study.json}; do
  [[ -s root/usr/share/$file ]]
done

depends=$(dpkg-deb --field weft_*.deb Depends)
for package in libc6 libstdc++6 libprotobuf-lite libyaml-cpp zlib1g; do
  [[ $depends == *"$package"* ]]
done
[[ $depends != *-dev* ]]

mkdir empty
cd empty
../root/usr/bin/weft run --recipe llama3-405b-b200-fp8_cs-v2 --trace t.pftrace --report r.html
[[ -s t.pftrace ]]
grep -q '</html>' r.html
