#!/usr/bin/env python3
"""Redraws the plots of measured against simulated collectives in docs/images.

    tools/refit/plot.py DATA/collectives

That folder holds sweeps.csv and tables/. The predictions come from build/release/weft.
"""

import csv
import json
import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
WIDTH, HEIGHT = 310, 240  # of a panel
LEFT, RIGHT, ABOVE, BELOW = 52, 14, 28, 30


@dataclass
class Point:
    cells: dict[str, str]  # its row of the table
    size: float
    measured: float
    predicted: float


@dataclass
class Panel:
    title: str
    curves: dict[str, list[Point]]


def score(table: Path) -> list[Point]:
    command = [str(TOP / "build/release/weft"), "score", str(table), "--json"]
    rows = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["rows"]
    with table.open(newline="") as file:
        return [
            Point(cells, row["bytes"], row["measured_s"], row["predicted_s"])
            for cells, row in zip(csv.DictReader(file), rows, strict=True)
            if row["scored"]
        ]


def panel(title: str, points: list[Point], label: Callable[[dict[str, str]], str]) -> Panel:
    curves = defaultdict(list)
    for point in points:
        curves[label(point.cells)].append(point)
    return Panel(title, curves)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def with_unit(value: float, base: int, units: list[str]) -> str:
    step = int(math.log(value, base) + 1e-9)
    return f"{value / base**step:.0f} {units[step]}"


def draw_panel(shown: Panel) -> str:
    points = [point for curve in shown.curves.values() for point in curve]
    sizes = [math.log2(point.size) for point in points]
    times = [math.log10(1e6 * t) for point in points for t in (point.measured, point.predicted)]
    first, last = min(sizes) - 0.5, max(sizes) + 0.5
    low, high = math.floor(min(times)), max(times) + 0.15

    def x(size: float) -> float:
        return LEFT + (math.log2(size) - first) / (last - first) * (WIDTH - LEFT - RIGHT)

    def y(seconds: float) -> float:
        share = (math.log10(1e6 * seconds) - low) / (high - low)
        return HEIGHT - BELOW - share * (HEIGHT - ABOVE - BELOW)

    error = sum(abs(point.predicted / point.measured - 1) for point in points) / len(points)
    parts = [text(LEFT, 18, f"{shown.title}: {error:.1%}", 'font-weight="bold"')]
    for decade in range(low, math.floor(high) + 1):
        level = y(10.0 ** (decade - 6))
        parts.append(f'<path d="M{LEFT} {level:.0f}H{WIDTH - RIGHT}" stroke="#ddd"/>')
        name = with_unit(10**decade, 1000, ["µs", "ms", "s"])
        parts.append(text(LEFT - 5, level + 4, name, 'text-anchor="end"'))
    stride = 10 if last - first > 26 else 5 if last - first > 12 else 3
    for octave in range(math.ceil(first / stride) * stride, math.floor(last) + 1, stride):
        parts.append(f'<path d="M{x(2**octave):.0f} {ABOVE}V{HEIGHT - BELOW}" stroke="#ddd"/>')
        name = with_unit(2**octave, 1024, ["B", "KiB", "MiB", "GiB"])
        parts.append(text(x(2**octave), HEIGHT - BELOW + 15, name, 'text-anchor="middle"'))
    for index, (name, curve) in enumerate(shown.curves.items()):
        colour = COLOURS[index]
        line = " ".join(f"{x(point.size):.1f},{y(point.predicted):.1f}" for point in curve)
        dots = "".join(f"M{x(point.size):.1f} {y(point.measured):.1f}h0" for point in curve)
        parts.append(f'<g stroke="{colour}" fill="none"><polyline points="{line}"/>')
        parts.append(f'<path d="{dots}" stroke-width="4" stroke-linecap="round"/></g>')
        parts.append(text(LEFT + 6, ABOVE + 13 * (index + 1), name, f'fill="{colour}"'))
    return "\n".join(parts)


def draw(name: str, panels: list[Panel]) -> None:
    width, height = 3 * WIDTH, math.ceil(len(panels) / 3) * HEIGHT + 24
    caption = "Time against size. Dots are measured, lines simulated; titles give the mean error."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"',
        f' width="{width}" height="{height}" font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LEFT, height - 8, caption),
    ]
    for index, shown in enumerate(panels):
        place = f"translate({index % 3 * WIDTH} {index // 3 * HEIGHT})"
        parts.append(f'<g transform="{place}">{draw_panel(shown)}</g>')
    (TOP / "docs/images" / name).write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


def one_node_panels(data: Path) -> list[Panel]:
    def gpus(cells: dict[str, str]) -> str:
        return cells["num_gpus"] + " GPUs"

    panels = [
        panel("H200, TensorRT-LLM 1.0", score(data / "h200_allreduce.csv"), gpus),
        panel("H200, TensorRT-LLM 1.3", score(data / "tables/h200_trtllm.csv"), gpus),
        panel("H200, vLLM", score(data / "tables/h200_vllm.csv"), gpus),
    ]
    tables = {name: score(data / f"tables/{name}_nccl.csv") for name in ("a100", "h100", "b200")}
    for operation in ("all_reduce", "all_gather", "alltoall"):
        for name, table in tables.items():
            wanted = {"op_name": operation, "nccl_dtype": "half"}.items()
            points = [point for point in table if wanted <= point.cells.items()]
            panels.append(panel(f"{name.upper()}, NCCL {operation}", points, gpus))
    return panels


def multi_node_panels(data: Path) -> list[Panel]:
    def label(cells: dict[str, str]) -> str:
        forced = "" if cells["algorithm"] == "auto" else cells["algorithm"]
        shape = f"{cells['nodes']} × {cells['gpus_per_node']} {cells['gpu'].upper()}"
        return f"{shape} {cells['collective']} {forced}"

    sources = {
        "InfiniBand, ten nodes": ("h100x10_g1_ar", "h100x10_g2_ar", "h100x10_g8_ar"),
        "InfiniBand, other collectives": ("h100x10_g8_ag", "h100x10_g8_a2a", "h100x10_g8_sr"),
        "InfiniBand, two nodes": ("sophia", "b200_n2_sr"),
        "RoCE": ("oci_a100", "gcp_a3u"),
        "NVL72 racks": ("oci_gb200", "cw_gb200"),
        "EFA": ("p5_n", "p4de"),
    }
    points = score(data / "sweeps.csv")
    return [
        panel(title, [p for p in points if p.cells["source_id"].startswith(names)], label)
        for title, names in sources.items()
    ]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    draw("collectives-one-node.svg", one_node_panels(data))
    draw("collectives-multi-node.svg", multi_node_panels(data))


if __name__ == "__main__":
    main()
