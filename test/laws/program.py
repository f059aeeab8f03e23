"""Runs Weft, and writes the command lines that reproduce a run."""

import json
import math
import shlex
import subprocess
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

TIMEOUT_S = 60


class Refused(Exception):
    """Weft refused the scenario with a message, so the case says nothing."""


class Broken(Exception):
    """A law does not hold. `size` ranks the breaches of one law."""

    def __init__(self, size: float, what: str, command: str) -> None:
        super().__init__(what)
        self.size, self.what, self.command = size, what, command


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def settings(changes: Json) -> list[str]:
    return [
        word
        for key, value in changes.items()
        for word in ("--set", f"{key}={compact(value)}")
    ]


@dataclass(frozen=True)
class Weft:
    path: str
    library: str | None = None

    @property
    def options(self) -> list[str]:
        return ["--set", f"collectives.library={self.library}"] if self.library else []

    def line(self, arguments: list[str], scenario: Json | None = None) -> str:
        command = shlex.join([self.path, *arguments, *self.options])
        return (
            f"echo {shlex.quote(compact(scenario))} | {command}"
            if scenario
            else command
        )

    def run_line(self, scenario: Json, *variants: Json) -> str:
        """One line that runs the scenario under each variant."""
        runs = [
            f'echo "$S" | {self.line(["run", "/dev/stdin", *settings(v)])}'
            for v in variants
        ]
        return "; ".join([f"S={shlex.quote(compact(scenario))}", *runs])

    def call(self, arguments: list[str], scenario: Json | None = None) -> Json:
        try:
            done = subprocess.run(
                [self.path, *arguments, *self.options, "--json"],
                input=compact(scenario) if scenario else "",
                capture_output=True,
                text=True,
                timeout=TIMEOUT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Broken(
                math.inf, f"no end in {TIMEOUT_S} s", self.line(arguments, scenario)
            ) from None
        if done.returncode == 2 or (
            done.returncode == 1 and "faults cut rank" in done.stderr
        ):
            raise Refused(done.stderr.strip())
        if done.returncode != 0:
            what = f"exit status {done.returncode}: {done.stderr.strip()[:200]}"
            raise Broken(math.inf, what, self.line(arguments, scenario))
        result: Json = json.loads(done.stdout)
        return result

    def run(self, scenario: Json, changes: Json | None = None, *options: str) -> Json:
        return self.call(
            ["run", "/dev/stdin", *settings(changes or {}), *options], scenario
        )

    def time(self, scenario: Json, changes: Json | None = None) -> float:
        return float(self.run(scenario, changes)["step_time_s"])
