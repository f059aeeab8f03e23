#!/usr/bin/env python3
"""Print a ring all-reduce as a list of transfers.

With several rings, each starts at another GPU of the node, and so uses another NIC.
"""

import argparse
import json
from collections.abc import Iterator

Transfer = dict[str, int | bool]


def ring_transfers(order: list[int], first_chunk: int) -> Iterator[Transfer]:
    """Pass one chunk for each rank round the ring twice: to sum it, then to share it."""
    n = len(order)
    for step in range(2 * (n - 1)):
        for i, rank in enumerate(order):
            yield {
                "step": step,
                "from": rank,
                "to": order[(i + 1) % n],
                "chunk": first_chunk + (i - step) % n,
                "reduce": step < n - 1,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--gpus-per-node", type=int, default=8)
    parser.add_argument("--rings", type=int, default=1)
    args = parser.parse_args()

    width: int = args.gpus_per_node
    ranks: int = args.nodes * width
    lines: list[str] = []
    for ring in range(args.rings):
        order = [i // width * width + (i + ring) % width for i in range(ranks)]
        lines += map(json.dumps, ring_transfers(order, ring * ranks))

    print(f"version: 1\nop: all_reduce\nranks: {ranks}\nchunks: {args.rings * ranks}")
    print("transfers:", *lines, sep="\n  - ")


if __name__ == "__main__":
    main()
