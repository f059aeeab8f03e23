"""Check that what worked in an earlier release still does.

usage: check.py WEFT FOLDER

FOLDER holds files as that release read and wrote them, and commands.json:
each command's options, one use of it, and the JSON fields that gave. Times may change between
releases, so only names and types are compared.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TYPE_NAMES = {bool: "boolean", int: "number", float: "number", str: "text"}
# Keys that a migration turns into others as a scenario is read. The changelog names each.
MIGRATED = re.compile(r"scenario\.collectives\.profile\.\w+\.(post|tree_efficiency)\b")


def fields(value: object, path: str = "") -> set[str]:
    """Such as "rows[].time_s: number". A null says nothing of a field's type."""
    found = {path}
    if isinstance(value, dict):
        for key, entry in value.items():
            inner = f"{path}.{key}".lstrip(".")
            found |= {inner} if key == "stats" else fields(entry, inner)
    elif isinstance(value, list):
        found.update(*(fields(item, f"{path}[]") for item in value))
    elif value is not None:
        found.add(f"{path}: {TYPE_NAMES[type(value)]}")
    return found


def faults(program: Path, folder: Path) -> Iterator[str]:
    def weft(*words: str) -> str:
        return subprocess.check_output([program, *words], cwd=folder, encoding="utf-8")

    # Weft refuses unknown keys, so a file that runs was read whole.
    stored = json.loads((folder / "result.json").read_text())
    (folder / "resolved.json").write_text(json.dumps(stored["scenario"]))
    for scenario in ("scenario.yaml", "resolved.json"):
        result = json.loads(weft("run", scenario, "--json"))
        for field in sorted(fields(stored) - fields(result)):
            if not MIGRATED.match(field):
                yield f"weft run {scenario} no longer gives {field}"

    for name, promised in json.loads((folder / "commands.json").read_text()).items():
        options = re.findall(r"-[\w-]+", weft(name, "--help"))
        for option in sorted(set(promised["options"].split()) - set(options)):
            yield f"weft {name} no longer takes {option}"
        document = json.loads(weft(name, *promised["arguments"].split(), "--json"))
        for field in sorted(set(promised["fields"]) - fields(document)):
            yield f"weft {name} no longer gives {field}"


def main() -> int:
    program, release = (Path(word).resolve() for word in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        found = list(faults(program, shutil.copytree(release, Path(scratch) / release.name)))
    print(*found, f"{len(found)} promises of {release.name} are broken", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
