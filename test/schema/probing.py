"""Finds where a schema and Weft's readers disagree, by spoiling valid files and reading the errors."""

import copy
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft7Validator

Schema = dict[str, Any]
Place = tuple[str | int, ...]
# Returns the error that Weft gives for a document, or nothing.
Reader = Callable[[Any], str]

NONSENSE = "zzz"
# The readers list these keys with others, and then refuse them in a study.
REFUSED = {"search.keep", "search.frontier"}
# Errors that list names which the file itself has defined.
OWN_NAMES = {"group", "stream", "block", "event", "earlier job"}
# For each way in which a reader refuses a word, a value that it takes and one that it does not.
TYPES = {
    "expected a whole number": (1, 1.5),
    "expected a number": (0.5, NONSENSE),
    "expected true or false": (True, 1),
    "is not a size": ("1.5 GB", "1s"),
    "is not a time": ("1e-3s", 1),
    "is not a rate": ("1GB/s", 1),
}


def changed(document: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    result = copy.copy(document)
    result[place[0]] = changed(document[place[0]] if place[1:] else None, place[1:], value)
    return result


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def listed(error: str, place: Place) -> set[str]:
    """The valid names that an error gives, if it is about this place."""
    found = re.search(
        rf"{re.escape(dotted(place))}[.0]*: .*unknown ([a-z ]+) '.*Valid: (.*)", error
    )
    if found and found[1] not in OWN_NAMES:
        return set(found[2].split(", "))
    return set(error.split()[error.split().index("exist:") + 1 :]) if "exist:" in error else set()


def identity(schema: Schema) -> str:
    """Equal for the copies of one definition."""
    return json.dumps(schema.get("properties", schema.get("enum")), sort_keys=True)


def closed_parts(schema: Any) -> Iterator[Schema]:
    """Every fixed set of keys or choices, but for a study's dotted keys, which are derived."""
    if isinstance(schema, dict) and "patternProperties" not in schema:
        if schema.get("additionalProperties") is False or "enum" in schema:
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from closed_parts(part)


class Prober:
    def __init__(self) -> None:
        self.faults: set[str] = set()
        self.schemas: list[Schema] = []
        # By identity: the keys or choices that the readers take.
        self.accepted: dict[str, set[str]] = defaultdict(set)
        self.done: set[tuple[str, ...]] = set()

    def probe(self, schema: Schema, read: Reader, document: Any) -> None:
        self.schemas.append(schema)
        self.read, self.document = read, document
        if error := read(document):
            self.faults.add(f"a probe is not valid: {error}")
        self.walk([schema], (), document)

    def disagreements(self) -> list[str]:
        for part in closed_parts(self.schemas):
            names = set(part["properties"] if "properties" in part else part["enum"])
            if unknown := names - self.accepted[identity(part)]:
                self.faults.add(f"no reader takes {sorted(unknown)}, or no probe reaches them")
        return sorted(self.faults)

    def forms(self, schemas: list[Any], value: Any = None) -> list[Schema]:
        """These schemas, and those that they lead to for this value."""
        found: list[Schema] = []
        for schema in schemas:
            if not isinstance(schema, dict) or "patternProperties" in schema:
                continue
            inner = schema.get("anyOf", []) + schema.get("allOf", [])
            if "$ref" in schema:
                inner.append(self.schemas[-1]["definitions"][schema["$ref"].split("/")[-1]])
            if "if" in schema and value and Draft7Validator(schema["if"]).is_valid(value):
                inner.append(schema["then"])
            found += [schema, *self.forms(inner, value)]
        return found

    def error(self, place: Place, value: Any) -> str:
        return self.read(changed(self.document, place, value))

    def walk(self, schemas: list[Any], place: Place, value: Any) -> None:
        forms = self.forms(schemas, value)
        if isinstance(value, list):
            for index, item in enumerate(value):
                self.walk([form.get("items") for form in forms], (*place, index), item)
        elif isinstance(value, dict):

            def of(key: str) -> list[Any]:
                return [
                    f.get("properties", {}).get(key, f.get("additionalProperties")) for f in forms
                ]

            for form in forms:
                if form.get("additionalProperties") is not False:
                    continue
                keys = self.probe_keys(form, place, value)
                for key in keys & set(form["properties"]):
                    if (once := (identity(form), key, *sorted(keys))) not in self.done:
                        self.done.add(once)
                        self.probe_value(self.forms(of(key)), (*place, key))
            for key, inner in value.items():
                self.walk(of(key), (*place, key), inner)

    def probe_keys(self, section: Schema, place: Place, value: dict[str, Any]) -> set[str]:
        """Returns the keys that are valid beside those in `value`."""
        key = (*place, NONSENSE)
        beside = listed(self.error(key, 1), key) | set(value)
        alone = listed(self.error(place, {NONSENSE: 1}), key)
        self.accepted[identity(section)] |= beside
        for name in (beside | alone) - set(section["properties"]):
            if dotted((*place, name)) not in REFUSED:
                self.faults.add(f"the schema lacks the key {dotted((*place, name))}")
        return beside

    def probe_value(self, forms: list[Schema], place: Place) -> None:
        error = self.error(place, NONSENSE)
        items = self.forms([form.get("items") for form in forms])
        if in_list := any("enum" in form for form in items):
            self.probe_choices(items, place, lambda word: [word])
        if any("enum" in form for form in forms) or (listed(error, place) and not in_list):
            self.probe_choices(forms, place, lambda word: word)
        if not any("description" in form for form in forms):
            self.faults.add(f"{dotted(place)} has no description")
        if f"{dotted(place)}: " in error:
            self.probe_type(forms, place, error)

    def probe_choices(self, forms: list[Schema], place: Place, wrap: Callable[[str], Any]) -> None:
        offered = {word for form in forms for word in form.get("enum", [])}
        words = listed(self.error(place, wrap(NONSENSE)), place)
        if missing := words - offered:
            self.faults.add(f"the schema lacks {sorted(missing)} for {dotted(place)}")
        # Readers do not list words such as `auto`.
        for word in offered - words:
            if error := self.error(place, wrap(word)):
                self.faults.add(f"the schema offers {word} for {dotted(place)}, but: {error}")
        for form in forms:
            if "enum" in form:
                self.accepted[identity(form)] |= offered

    def probe_type(self, forms: list[Schema], place: Place, error: str) -> None:
        validator = Draft7Validator({"anyOf": [form for form in forms if "type" in form]})
        for phrase, (good, bad) in TYPES.items():
            if phrase not in error or place[0] == "expect":  # its field decides a limit's type
                continue
            samples: list[Any] = [good]
            if isinstance(good, str):
                samples += [f"1{unit}" for unit in listed(self.error(place, f"1{NONSENSE}"), place)]
            elif not isinstance(good, bool):
                least = re.search(r"the least is (\S+)", self.error(place, -(2**62)))
                samples = [json.loads(least[1])] if least else samples
                if any("maximum" in form for form in forms):
                    most = re.findall(r"the most is (\S+)", self.error(place, 2**62))
                    samples += map(json.loads, most)
            for sample in samples:
                if not validator.is_valid(sample):
                    self.faults.add(f"the schema refuses {sample} for {dotted(place)}")
            if validator.is_valid(bad):
                self.faults.add(f"the schema takes {bad} for {dotted(place)}")
