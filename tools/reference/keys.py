#!/usr/bin/env python3
"""Write the manual's reference of keys from the key tables, or check that it is current."""

import argparse
import difflib
import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from key_schema import Node, Schema

RENEW = "tools/reference/keys.py build/release/weft docs/keys.md"

INTRODUCTION = f"""\
# Keys

This page lists every key of a scenario, a cluster file and a study. [Scenarios](scenarios.md) says \
how to write those files, and [Concepts](concepts.md) defines the terms.

<!-- Generated from the key tables. To renew it: {RENEW} -->

| In the tables | Means |
|---|---|
| size, rate, time, power, energy | A number with its unit: `64MiB`, `400Gb/s`, `1.5us`, `700W`, `1.4pJ` |
| indices | Numbers from 0, such as `3`, `0-7,16` or `0-63:8` (every eighth) |
| `links[].to` | The key `to` in each item of the list `links` |
| No default | The preset gives the value, or else the feature is off, or Weft asks for the key |
| *measured*, *fitted*, *assumed* | The preset gives the value, and this is where most presets got \
it. `weft presets NAME` prints one with its own sources |
"""

# The sections in order: each one's place, heading, and the page that explains it. The keys of any
# other map stand in their parent's table, with dotted names.
SECTIONS = [
    ("", "## Scenario", "scenarios.md#scenario-files"),
    ("cluster", "## Cluster", "clusters.md"),
    ("cluster.fabric", "### Fabric", "clusters.md#fabrics"),
    ("cluster.fabric:rail_optimized", "### Clos networks", "clusters.md#clos-networks"),
    ("cluster.fabric:dragonfly", "### Dragonfly", "clusters.md#fabrics"),
    ("cluster.fabric:torus", "### Torus", "fabrics.md#direct-networks"),
    ("cluster.fabric:mesh", "### Mesh", "fabrics.md#direct-networks"),
    ("cluster.fabric:hyperx", "### HyperX", "fabrics.md#direct-networks"),
    ("cluster.fabric:hamming_mesh", "### HammingMesh", "fabrics.md#hammingmesh"),
    ("cluster.fabric:slim_fly", "### Slim Fly", "fabrics.md#slim-fly"),
    ("cluster.fabric:optical", "### Optical circuits", "fabrics.md#circuits-laid-for-a-job"),
    ("cluster.fabric:graph", "### Graph", "clusters.md#any-graph"),
    ("cluster.sites", "### Sites", "fabrics.md#sites"),
    ("cluster.faults[]", "### Faults", "clusters.md#faults"),
    ("cluster.prices", "### Prices", "power.md"),
    ("cluster.power", "### Power", "power.md"),
    ("cluster.packets", "### Packets", "packets.md#settings"),
    ("collectives", "## Collectives", "collectives.md#selection"),
    ("collectives.profile", "### Collective profile", "collectives.md#profiles"),
    ("compute", "## GPU", "training.md#the-gpu"),
    ("workload", "## Workload", "clusters.md#placement-and-jobs"),
    ("workload:training", "### Training", "training.md"),
    ("workload.stack", "### Stack", "training.md#software-stacks"),
    ("workload.model", "### Model", "models.md"),
    ("workload:serving", "### Serving", "serving.md"),
    ("workload.requests", "### Requests", "serving.md#requests"),
    ("workload.scheduler", "### Scheduler", "serving.md#schedulers"),
    ("workload.engine", "### Engine", "serving-model.md#the-host"),
    ("workload:inference", "### Inference", "inference.md"),
    ("workload:program", "### Program", "programs.md#programs"),
    ("workload.blocks.NAME[]", "### Operations", "programs.md#operations"),
    ("workload:collective", "### One collective", "programs.md#one-collective"),
    ("workload:flows", "### Flows", "programs.md#flows"),
    ("workload:moe", "### MoE benchmark", "benchmarks.md#moe-dispatch-and-combine"),
    ("workload:kineto", "### PyTorch profiles", "traces.md#pytorch-profiles"),
    ("workload:chakra", "### Chakra traces", "traces.md#chakra-traces"),
    ("workload:aicb", "### AICB", "simai.md#replaying-a-workload"),
    ("jobs[]", "## Jobs", "clusters.md#placement-and-jobs"),
    ("campaign", "## Campaign", "campaigns.md"),
    ("simulation", "## Simulation", "concepts.md#three-backends"),
    ("study", "## Study", "sweeps.md"),
]
WHERE = {
    "": "At the top of a scenario. A cluster file takes the first four",
    "workload.blocks.NAME[]": "In each item of a program's `ops`, or of a block",
    "study": "At the top of a study",
}
# A map that shares so many keys with one that is already listed refers to that for them.
SHARED_KEYS = 4


@dataclass
class Section:
    place: str
    heading: str
    page: str
    kinds: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def link(self) -> str:
        title = self.heading.lstrip("# ")
        return f"[{title}](#{title.lower().replace(' ', '-')})"

    def text(self) -> str:
        path = self.place.partition(":")[0]
        where = WHERE.get(path, f"Under `{path}`")
        if self.kinds:
            where += ", with " + " or ".join(f"`kind: {kind}`" for kind in self.kinds)
        lines = [self.heading, "", f"{where}. [Explained here]({self.page}).", ""]
        if self.rows:
            lines += ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
            lines += [f"| {' | '.join(row)} |".replace("|  |", "| |") for row in self.rows] + [""]
        return "\n".join(lines + [f"{note}\n" for note in self.notes])


def markdown(help_text: str, values: list[str]) -> str:
    """Help is plain text, so set as code the key's own values and any name with an underscore."""

    def marked(word: re.Match[str]) -> str:
        is_code = word[0] in values or ("_" in word[0] and "`" not in word[0])
        return f"`{word[0]}`" if is_code else word[0]

    return re.sub(r"`[^`]*`|\w+(?:-\w+)*", marked, help_text).replace("|", "\\|")


def default_and_meaning(key: Node, values: list[str], is_required: bool) -> tuple[str, str]:
    meaning = markdown(key["description"], values)
    meaning = re.sub(r"^[a-z]+\b", lambda word: word[0].capitalize(), meaning)
    if "default" in key:
        value = key["default"]
        return f"`{value if isinstance(value, str) else json.dumps(value)}`", meaning
    if "x-source" in key:
        return f"*{key['x-source']}*", meaning
    before, found, default = meaning.partition("; by default ")
    if found and key.get("type") != "boolean":  # whose "by default not" needs its sentence
        return default, before
    return "required" if is_required else "", meaning


class Reference:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.sections = {place: Section(place, heading, page) for place, heading, page in SECTIONS}
        self.listed: list[tuple[Node, str]] = []  # the keys of each map so far, and a link to them

    def text(self) -> str:
        return "\n".join([INTRODUCTION, *(section.text() for section in self.sections.values())])

    def add_section(self, place: str, node: Node) -> None:
        section = self.sections[place]
        variants = self.schema.variants(node)
        if not variants:
            self.add_keys(section, "", node)
            return
        # What every kind has stands once, above them all.
        first, *others = (variant["properties"] for variant in variants.values())
        common = {name: key for name, key in first.items() if all(name in keys for keys in others)}
        self.listed.append((node["properties"], section.link()))
        self.add_keys(section, "", {"properties": common})
        for each in self.sections.values():
            if each.place.startswith(f"{place}:"):
                variant = variants[each.place.partition(":")[2]]
                each.kinds = [kind for kind in variants if variants[kind] == variant]
                keys = variant["properties"]
                own = {name: key for name, key in keys.items() if common.get(name) != key}
                self.add_keys(each, "", variant | {"properties": own})
        shown = {kind for each in self.sections.values() for kind in each.kinds}
        if missing := variants.keys() - shown:
            sys.exit(f"{__file__}: give {place}:{min(missing)} a line in SECTIONS")

    def add_keys(self, section: Section, path: str, node: Node) -> None:
        """`path` leads from the section to this map."""
        keys = node["properties"]
        shared = self.refer_to_listed(section, path, keys)
        self.listed.append((keys, f"`{path}` in {section.link()}" if path else section.link()))
        for name, key in keys.items():
            if name not in shared:
                is_required = name in node.get("required", [])
                self.add_key(section, f"{path}.{name}".lstrip("."), key, is_required)

    def add_key(self, section: Section, name: str, key: Node, is_required: bool) -> None:
        values = [value for choice in self.schema.choices(key) for value in choice.get("enum", [])]
        row = [f"`{name}`", self.schema.takes(key), *default_and_meaning(key, values, is_required)]
        section.rows.append(row)
        for suffix, node in self.schema.sections(key):
            place = f"{section.place.partition(':')[0]}.{name}{suffix}".lstrip(".")
            home = next((link for keys, link in self.listed if keys == node["properties"]), None)
            if home is None and place in self.sections:
                self.add_section(place, node)
                home = self.sections[place].link()
            if home is None:
                self.add_keys(section, name + suffix, node)
            else:
                row[1] += f" ({home})"

    def refer_to_listed(self, section: Section, path: str, keys: Node) -> list[str]:
        """Returns the keys that a note now covers."""
        for other, link in self.listed:
            shared = [name for name, key in keys.items() if other.get(name) == key]
            if len(shared) >= SHARED_KEYS:
                subject = f"`{path}`" if path else "This kind"
                names = ", ".join(f"`{name}`" for name in shared)
                section.notes.append(f"{subject} shares these keys with {link}: {names}.")
                return shared
        return []


def page_of(weft: Path) -> str:
    """A study's schema holds a scenario's, which holds a cluster file's."""
    command = [str(weft), "presets", "--schema", "study"]
    root = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for name in ("dotted_values", "dotted_lists"):  # the scenario's keys once more
        root["definitions"][name] = {"type": "object"}
    reference = Reference(Schema(root))
    reference.add_section("", root["definitions"]["scenario"])
    reference.add_section("study", root)
    return reference.text()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if the page is stale")
    parser.add_argument("weft", type=Path)
    parser.add_argument("page", type=Path)
    options = parser.parse_args()
    fresh = page_of(options.weft.resolve())
    if not options.check:
        options.page.write_text(fresh, encoding="utf-8")
        return 0
    stored = options.page.read_text(encoding="utf-8")
    if stored == fresh:
        return 0
    print(*difflib.unified_diff(stored.splitlines(), fresh.splitlines(), n=0, lineterm=""), sep="\n")
    print(f"{options.page} differs from the key tables. To renew it, run:\n  {RENEW}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
