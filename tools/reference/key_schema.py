"""Reads Weft's JSON Schemas: which keys a section has, and in words what each takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Node = dict[str, Any]

# A quantity's schema is a pattern, so its kind is told by the advice for a value that misses it.
QUANTITY = re.compile(r"\b(size|time|rate|power|energy|indices)\b")
MOST_NAMES = 30  # only the recipes are more


def number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) and abs(value) < 1e12 else f"{value:.10g}"


def bounded(noun: str, node: Node) -> str:
    least, most = node.get("minimum"), node.get("maximum")
    if least is None:
        return noun if most is None else f"{noun} ≤{number(most)}"
    if least == most:
        return number(least)
    return f"{noun} ≥{number(least)}" if most is None else f"{noun} {number(least)}–{number(most)}"


def described(node: Node) -> str:
    """Any one form but a list."""
    if names := node.get("enum"):
        if len(names) > MOST_NAMES:
            return "a name from `weft presets`"
        return ", ".join(f"`{name}`" for name in names)
    if quantity := QUANTITY.search(node.get("patternErrorMessage", "")):
        return quantity[1]
    types = [node["type"]] if isinstance(node["type"], str) else node["type"]
    if "object" in types:
        return "map"
    if "string" in types:
        return "path" if "minLength" in node else "text"
    return bounded(types[0], node)


@dataclass
class Schema:
    root: Node

    def resolved(self, node: Node) -> Node:
        if "$ref" not in node:
            return node
        definition: Node = self.root["definitions"][node["$ref"].rpartition("/")[2]]
        return definition

    def choices(self, node: Node) -> Iterator[Node]:
        """The forms that a value may have."""
        node = self.resolved(node)
        if "type" in node or "anyOf" not in node:
            yield node
            return
        for choice in node["anyOf"]:
            yield from self.choices(choice)

    def sections(self, node: Node, suffix: str = "") -> Iterator[tuple[str, Node]]:
        """The maps of known keys within a value, each with what leads to it, such as `[]`."""
        for choice in self.choices(node):
            if "properties" in choice:
                yield suffix, choice
            elif "items" in choice:
                yield from self.sections(choice["items"], suffix + "[]")
            elif isinstance(choice.get("additionalProperties"), dict):
                yield from self.sections(choice["additionalProperties"], suffix + ".NAME")

    def variants(self, section: Node) -> dict[str, Node]:
        """The sections that `kind` chooses among, if it does."""
        return {
            rule["if"]["properties"]["kind"]["const"]: self.resolved(rule["then"])
            for rule in section.get("allOf", [])
        }

    def takes(self, node: Node) -> str:
        choices = list(self.choices(node))
        words = [described(choice) for choice in choices if "items" not in choice]
        singles = set(words)
        for items in (self.items_of(choice) for choice in choices if "items" in choice):
            if singles.issuperset(items):
                words.append("a list of those")
            else:
                words.append("list" if "map" in items else f"list of {' or '.join(items)}")
        return "; or ".join(dict.fromkeys(words))

    def items_of(self, node: Node) -> list[str]:
        """What a list holds, however deep."""
        if "items" not in node:
            return [described(node)]
        words = (word for choice in self.choices(node["items"]) for word in self.items_of(choice))
        return list(dict.fromkeys(words))
