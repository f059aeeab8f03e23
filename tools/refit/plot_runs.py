#!/usr/bin/env python3
"""Draws predicted against measured step times, one panel for each table of training runs.

    tools/refit/plot_runs.py DATA/training/runs/*.csv > docs/images/training-accuracy.svg
"""

import json
import math
import subprocess
import sys
from html import escape
from pathlib import Path

WEFT = Path(__file__).resolve().parents[2] / "build/release/weft"
SIDE = 190
MARGIN = 48
COLUMNS = 4
BAND = 1.1

Point = tuple[float, float]


def score(table: str) -> list[Point]:
    """The measured and predicted seconds of each row that is not of grade C."""
    # The exit status is 1 if any row cannot be simulated, as one of grade C may not.
    run = subprocess.run([WEFT, "score", "--json", table], capture_output=True, check=False)
    if not run.stdout:
        sys.exit(run.stderr.decode())
    rows = [row for row in json.loads(run.stdout)["rows"] if row.get("grade") != "C"]
    return [(row["measured_s"], row["predicted_s"]) for row in rows if row["measured_s"]]


def panel(title: str, points: list[Point]) -> list[str]:
    least = min(min(point) for point in points) / 1.3
    most = max(max(point) for point in points) * 1.3

    def place(seconds: float) -> float:
        return round(SIDE * math.log(seconds / least) / math.log(most / least), 1)

    error = sum(abs(predicted / measured - 1) for measured, predicted in points) / len(points)
    band = place(least * BAND)
    corners = [(0, band), (SIDE - band, SIDE), (SIDE, SIDE), (SIDE, SIDE - band), (band, 0), (0, 0)]
    shapes = [
        f'<text y="-8" font-weight="bold">{escape(title)}</text>',
        f'<text x="6" y="16">{error:.1%} over {len(points):,} runs</text>',
        f'<polygon points="{" ".join(f"{x:.1f},{SIDE - y:.1f}" for x, y in corners)}" fill="#ddd"/>',
        f'<rect width="{SIDE}" height="{SIDE}" fill="none" stroke="#888"/>',
    ]
    for tick in (factor * 10.0**power for power in range(-3, 4) for factor in (1, 3)):
        if least < tick < most:
            at = place(tick)
            shapes.append(f'<text x="{at}" y="{SIDE + 14}" text-anchor="middle">{tick:g}</text>')
            shapes.append(f'<text x="-4" y="{SIDE - at + 4:.1f}" text-anchor="end">{tick:g}</text>')
    dots = "".join(f"M{place(x)} {SIDE - place(y):.1f}h0" for x, y in points)
    shapes.append(f'<path d="{dots}" stroke="#1f66b3" stroke-width="3.5" stroke-linecap="round"/>')
    return shapes


def main(tables: list[str]) -> None:
    if not tables:
        sys.exit(__doc__)
    pitch = SIDE + MARGIN
    width = COLUMNS * pitch + MARGIN // 2
    height = math.ceil(len(tables) / COLUMNS) * pitch + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"',
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{MARGIN}" y="{height - 12}">Seconds per step: measured across, predicted up.',
        " The band is 10% either way; the figure is the mean absolute error.</text>",
    ]
    for index, table in enumerate(tables):
        row, column = divmod(index, COLUMNS)
        lines.append(f'<g transform="translate({MARGIN + column * pitch} {30 + row * pitch})">')
        lines += [*panel(Path(table).stem, score(table)), "</g>"]
    print("\n".join([*lines, "</svg>"]))


if __name__ == "__main__":
    main(sys.argv[1:])
