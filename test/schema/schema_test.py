"""Holds the schemas that `weft presets --schema` prints to the readers and to real files."""

import copy
import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft7Validator
from probing import Prober, Schema

PROBES = yaml.safe_load(Path(__file__).with_name("probes.yaml").read_text())


def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["WEFT"], *words], capture_output=True, text=True, check=False)


def printed(*words: str | Path) -> str:
    outcome = run(*words)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


@functools.cache
def schema_of(kind: str) -> Any:
    return json.loads(printed("presets", "--schema", kind))


def complaints(kind: str, document: Any) -> list[str]:
    errors = Draft7Validator(schema_of(kind)).iter_errors(document)
    return [f"{list(error.absolute_path)}: {error.message}" for error in errors]


class RealFiles(unittest.TestCase):
    def check(self, kind: str, name: object, document: Any) -> None:
        with self.subTest(name):
            self.assertEqual(complaints(kind, document), [])

    def check_resolved(self, *words: str | Path) -> None:
        result = json.loads(printed("run", *words, "--dry-run", "--json"))
        self.check("scenario", words, result["scenario"])

    def test_the_schemas_are_valid(self) -> None:
        for kind in PROBES:
            Draft7Validator.check_schema(schema_of(kind))
        self.assertIn("Valid: scenario, cluster, study", run("presets", "--schema", "x").stderr)

    def test_examples_and_their_resolved_forms(self) -> None:
        paths = [
            path for path in Path("examples").rglob("*.yaml") if "algorithms" not in path.parts
        ]
        self.assertGreater(len(paths), 20)
        for path in paths:
            document = yaml.safe_load(path.read_text())
            if "scenario" in document or "recipe" in document:
                self.check("study", path, document)
            elif "workload" in document or "jobs" in document:
                self.check("scenario", path, document)
                self.check_resolved(path)
            else:
                self.check("cluster", path, document)

    def test_presets(self) -> None:
        presets = json.loads(printed("presets", "--json"))
        for name in (entry["name"] for entry in presets["clusters"]):
            self.check("cluster", name, yaml.safe_load(printed("presets", name)))
            self.check_resolved("examples/llama3-70b.yaml", "--set", f"cluster.preset={name}")
        for name in (entry["name"] for entry in presets["recipes"]):
            self.check("scenario", name, yaml.safe_load(printed("presets", name)))
        for kind in ("model", "stack"):
            for name in (entry["name"] for entry in presets[f"{kind}s"]):
                section = yaml.safe_load(printed("presets", name))[kind]
                workload = {"kind": "training", kind: section}
                self.check("scenario", name, {"cluster": {}, "workload": workload})

    def test_wrong_files(self) -> None:
        # Each is valid with the first of the two values, and not with the second.
        job = "{cluster: {}, workload: {kind: %s}}"
        for kind, text, right, wrong in [
            ("cluster", "cluster: {%s: 8}", "gpus", "gpu"),
            ("cluster", "cluster: {gpus: %s}", "1", "0"),
            ("cluster", "cluster: {nic_bandwidth: %s}", "400Gb/s", "400"),
            ("cluster", "cluster: {fabric: {link_latency: %s}}", "0", "500"),
            ("cluster", "cluster: {packets: {mtu: %s}}", "4KiB", "4K"),
            ("cluster", "cluster: {faults: [{gpu: 1, %s}]}", "speed: 0.5", "at: 1s"),
            ("cluster", "{cluster: {}, %s: {}}", "compute", "workload"),
            ("scenario", "{cluster: {}, %s}", "jobs: []", "version: 1"),
            ("scenario", job, "training", "train"),
            ("scenario", job % "%s, seq_length: 8", "training", "flows"),
            ("scenario", job % "training, overlap: [%s]", "tp", "dp"),
            ("scenario", job % "program, blocks: {b: [{ops: [{compute: %s}]}]}", "1us", "1"),
            ("study", "{scenario: s.yaml, sweep: {%s: [8]}}", "cluster.gpus", "cluster.gpu"),
            ("study", "{scenario: s.yaml, sweep: {cluster.gpus: %s}}", "[8]", "8"),
            ("study", "{scenario: s.yaml, zip: [{workload.precision: [%s]}]}", "bf16", "bf8"),
            ("study", "{scenario: s.yaml, set: {cluster.%s: 1}}", "faults.0.speed", "faults.speed"),
        ]:
            with self.subTest(text % wrong):
                self.assertEqual(complaints(kind, yaml.safe_load(text % right)), [])
                self.assertNotEqual(complaints(kind, yaml.safe_load(text % wrong)), [])


class Readers(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree("examples", self.folder, dirs_exist_ok=True)
        small = self.folder / "small.json"
        small.write_text(json.dumps(PROBES["scenario"][1]))
        printed("run", small, "--dry-run", "--export-chakra", self.folder / "exported")

    def read(self, kind: str, document: Any) -> str:
        path = self.folder / "probe.json"
        path.write_text(json.dumps(document))
        commands: dict[str, list[str | Path]] = {
            "scenario": ["run", path, "--dry-run"],
            "cluster": ["topology", "--cluster", path, "--gpus", "2"],
            "study": ["sweep", path, "--dry-run"],
        }
        outcome = run(*commands[kind])
        assert outcome.returncode in (0, 2), f"{document}: {outcome.stderr}"
        return outcome.stderr.strip() if outcome.returncode else ""

    def test_the_readers_take_what_the_schemas_do(self) -> None:
        prober = Prober()
        for kind, documents in PROBES.items():
            for document in documents:
                self.assertEqual(complaints(kind, document), [])
                prober.probe(schema_of(kind), functools.partial(self.read, kind), document)
        self.assertFalse(faults := prober.disagreements(), "\n" + "\n".join(faults))

    def test_probing_finds_faults_in_both_directions(self) -> None:
        schema: Schema = copy.deepcopy(schema_of("scenario"))
        schema["properties"] = {"simulation": schema["properties"]["simulation"]}
        keys = schema["properties"]["simulation"]["properties"]
        keys["speed"] = keys.pop("fold")
        keys["backend"]["enum"][0] = "quantum"
        keys["seed"]["type"] = "number"
        prober = Prober()
        prober.probe(schema, functools.partial(self.read, "scenario"), PROBES["scenario"][0])
        faults = "\n".join(prober.disagreements())
        self.assertIn("lacks the key simulation.fold", faults)
        self.assertIn("no reader takes ['speed']", faults)
        self.assertIn("lacks ['analytical'] for simulation.backend", faults)
        self.assertIn("offers quantum for simulation.backend", faults)
        self.assertIn("takes 1.5 for simulation.seed", faults)


if __name__ == "__main__":
    unittest.main()
