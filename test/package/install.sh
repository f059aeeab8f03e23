#!/usr/bin/env bash
# Installs a build, moves the prefix, and uses it as someone with no checkout would.
# usage: install.sh BUILD_FOLDER VERSION
set -euo pipefail
trap 'echo "FAILED: line $LINENO: $BASH_COMMAND"' ERR

scratch=$(readlink -f "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
readonly build=$1 version=$2 scratch prefix="$scratch/moved here"
readonly examples=$prefix/share/weft/examples

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$prefix"
export PATH=$prefix/bin:$PATH
cd "$scratch"
[[ $(weft --version) == "weft $version" ]]

echo "Only the public API is installed and exported."
[[ $(cd "$prefix" && find include -type f) == include/weft/weft.hpp ]]
nm --dynamic --defined-only --demangle "$prefix"/lib*/libweft.so >symbols
grep -q 'weft::v1::simulate' symbols
if grep -vE '^\S+ \S ([a-z ]+ for )?weft::v1::' symbols; then false; fi
for kind in scenario cluster study; do
  weft presets --schema "$kind" | cmp - "$prefix/share/weft/schema/$kind.json"
done

mapfile -t commands < <(weft --help | sed -nE '/^subcommands:/I,$ s/^  ([a-z]+) .*/\1/p')
[[ " ${commands[*]} " == *" run "*" compare "* ]]
for command in "${commands[@]}"; do
  echo "The example of 'weft $command --help' works in an empty folder."
  example=$(weft "$command" --help | sed '1,/^Example:/d')
  [[ $example == *"weft $command "* ]]
  mkdir "$command"
  (cd "$command" && bash -e -c "$example") >log 2>&1 || { cat log && false; }
done

echo "The API's example builds against the prefix, and its result is the command's."
cmake -S "$examples/api" -B bruck -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_CXX_FLAGS="-std=c++17 -Wall -Wextra -Wpedantic -Werror" >/dev/null
cmake --build bruck
bruck/bruck | tee said
grep -q "^Weft $version$" said
grep -q '^48MiB by bruck' said
grep -q '"algorithm": "bruck"' bruck.json
[[ -s bruck.pftrace && -s bruck.svg ]]

# With no data parallelism, the example's rule matches nothing, and the command can do the same.
sed 's/gpus: 64/gpus: 32/' "$examples/llama3-70b.yaml" >job.yaml
bruck/bruck job.yaml >/dev/null
weft run job.yaml --set 'collectives.rules=[{group: dp, algorithm: ring}]' --json 2>/dev/null |
  sed 's/--set:/set():/' >command.json
diff <(sed 's/"bruck"/"ring"/' bruck.json) command.json
