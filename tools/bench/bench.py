"""Runs Weft and SimGrid on the same machine, and prints Weft's cost as ratios to SimGrid's.

Use it through `tools/dev bench`, which builds both programs first.
"""

import argparse
import json
import math
import random
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
HOSTS = 1024
LINK_BYTES_PER_S = 50e9

# Two non-blocking tiers with 32 hosts a leaf. SimGrid routes it by destination, as dmodk does.
SIMGRID_PLATFORM = f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="fabric" prefix="host" suffix="" radical="0-{HOSTS - 1}" speed="1Gf"
           bw="50GBps" lat="500ns" sharing_policy="SPLITDUPLEX"
           topology="FAT_TREE" topo_parameters="2;32,32;1,32;1,1"/>
</platform>
"""
SIMGRID_OPTIONS = [
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
    "--log=root.thresh:warning",
]
SAME_CLUSTER = {
    "preset": "ideal",
    "gpus": HOSTS,
    "fabric": {"routing": "dmodk", "link_latency": "500ns"},
}


@dataclass
class Cost:
    cpu_s: float
    peak_mb: float
    simulated_s: float
    events: int


@dataclass
class Case:
    name: str
    arguments: list[str]
    peer: str  # which SimGrid run its time is divided by
    most_ratio: float
    most_mb: float


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float, str]:
    """Returns the whole process's CPU seconds and peak megabytes, and what it printed."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child's peak starts from its parent's size, so a small parent has to take it.
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        before = children_cpu_s()
        process = subprocess.run(timed, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            sys.exit(f"failed: {' '.join(command)}\n{process.stderr}")
        return children_cpu_s() - before, int(peak.read()) * 1024 / 1e6, process.stdout


def run_weft(weft: str, arguments: list[str]) -> Cost:
    """Takes the best of three if it is quick, since a busy machine only ever adds time."""
    runs = [measure([weft, "run", "--json", *arguments])]
    while len(runs) < 3 and runs[0][0] < 3:
        runs.append(measure([weft, "run", "--json", *arguments]))
    cpu_s, peak_mb, output = min(runs)
    result = json.loads(output)
    return Cost(cpu_s, peak_mb, result["step_time_s"], result["stats"]["events"])


def run_simgrid(peer: str, folder: Path, work: list[str]) -> Cost:
    platform = folder / "platform.xml"
    platform.write_text(SIMGRID_PLATFORM)
    cpu_s, peak_mb, output = measure([peer, str(platform), *work, *SIMGRID_OPTIONS])
    simulated_s, messages = output.split()
    return Cost(cpu_s, peak_mb, float(simulated_s), int(messages))


def write_flows(path: Path, count: int = 100_000, load: float = 0.3) -> None:
    """Poisson arrivals between random hosts, with sizes log-uniform from 64 KiB to 64 MiB."""
    draw = random.Random(1)
    low, high = 64 << 10, 64 << 20
    mean_bytes = (high - low) / math.log(high / low)
    per_second = load * HOSTS * LINK_BYTES_PER_S / mean_bytes
    start = 0.0
    with path.open("w") as file:
        file.write("src,dst,bytes,start_s\n")
        for _ in range(count):
            start += draw.expovariate(per_second)
            source, destination = draw.sample(range(HOSTS), 2)
            size = int(low * (high / low) ** draw.random())
            file.write(f"{source},{destination},{size},{start:.12f}\n")


def llama(gpus: int, batch: int, *settings: str) -> list[str]:
    assignments = [f"cluster.gpus={gpus}", f"workload.global_batch={batch}", *settings]
    return [str(EXAMPLES / "llama3-405b-16k.yaml"), *(f"--set={each}" for each in assignments)]


UNFOLDED = (
    "simulation.fold=false",
    "cluster.fabric.routing=ecmp",
    "cluster.faults=[{gpu: 17, speed: 0.8}]",
)


def make_cases(folder: Path) -> list[Case]:
    def scenario(name: str, cluster: object, workload: object) -> list[str]:
        path = folder / f"{name}.json"
        path.write_text(json.dumps({"version": 1, "cluster": cluster, "workload": workload}))
        return [str(path)]

    def collective(op: str, cluster: object) -> list[str]:
        return scenario(op, cluster, {"kind": "collective", "op": op, "size": "1GiB"})

    ring = collective("all_reduce", SAME_CLUSTER) + ["--set=collectives.rules=[algorithm: ring]"]
    flows = scenario("flows", SAME_CLUSTER, {"kind": "flows", "file": "flows.csv"})
    alltoall = collective("alltoall", {"preset": "h100", "gpus": 4096})
    return [
        Case("ring", ring, "ring", 1 / 200, 50),
        Case("flows", flows, "flows", 1 / 100, 200),
        Case("alltoall-4k", alltoall, "ring", 1 / 4, 1000),
        Case("llama-16k", llama(16_384, 2048), "ring", 1 / 10, 500),
        Case("deepseek-2k", [str(EXAMPLES / "deepseek-v3-2k.yaml")], "ring", 1 / 4, 500),
        Case("llama-131k", llama(131_072, 16_384), "ring", 1, 4000),
        Case("llama-16k-unfolded", llama(16_384, 2048, *UNFOLDED), "ring", 5, 4000),
    ]


def print_row(name: str, cost: Cost, rest: str = "") -> None:
    print(
        f"{name:22}{cost.cpu_s:9.3f}{cost.peak_mb:9.0f}{cost.events / cost.cpu_s:12,.0f}"
        f"{cost.simulated_s:13.6f}  {rest}",
        flush=True,
    )


def as_ratio(ratio: float) -> str:
    return f"1/{1 / ratio:.0f}" if ratio < 0.3 else f"{ratio:.2g}"


def compare(weft: str, peer: str, folder: Path, cases: list[Case]) -> None:
    work = {"ring": ["ring", str(1 << 30)], "flows": ["flows", str(folder / "flows.csv")]}
    peers: dict[str, Cost] = {}
    for case in cases:
        if case.peer not in peers:
            peers[case.peer] = run_simgrid(peer, folder, work[case.peer])
            print_row(f"SimGrid {case.peer}", peers[case.peer], "(its events are messages)")
        cost = run_weft(weft, case.arguments)
        ratio = cost.cpu_s / peers[case.peer].cpu_s
        met = ratio <= case.most_ratio and cost.peak_mb <= case.most_mb
        print_row(
            case.name,
            cost,
            f"{as_ratio(ratio)} of SimGrid {case.peer}'s time, "
            f"{cost.peak_mb / peers[case.peer].peak_mb:.2g} of its memory; "
            f"aim {as_ratio(case.most_ratio)} and {case.most_mb:.0f} MB: "
            f"{'met' if met else 'MISSED'}",
        )


def show_scaling(weft: str) -> None:
    """The unfolded path, with ten times the GPUs and then ten times the micro-batches."""
    base = run_weft(weft, llama(256, 32, *UNFOLDED))
    print_row("scaling-base", base)
    for name, gpus, batch in [("10x-gpus", 2560, 320), ("10x-micro-batches", 256, 320)]:
        cost = run_weft(weft, llama(gpus, batch, *UNFOLDED))
        time, memory = cost.cpu_s / base.cpu_s, cost.peak_mb / base.peak_mb
        verdict = "met" if time <= 15 else "MISSED"
        print_row(name, cost, f"{time:.1f} times the time, {memory:.2f} the memory; aim 15: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--weft", required=True)
    parser.add_argument("--peer", required=True)
    parser.add_argument("names", nargs="*", help="cases to run, or 'scaling'; by default all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_flows(folder / "flows.csv")
        cases = make_cases(folder)
        valid = [case.name for case in cases] + ["scaling"]
        chosen = options.names or valid
        if unknown := set(chosen) - set(valid):
            parser.error(f"unknown case {', '.join(sorted(unknown))}; valid: {', '.join(valid)}")
        print(f"{'':22}{'CPU s':>9}{'peak MB':>9}{'events/s':>12}{'simulated s':>13}")
        compare(options.weft, options.peer, folder, [case for case in cases if case.name in chosen])
        if "scaling" in chosen:
            show_scaling(options.weft)


if __name__ == "__main__":
    main()
