#!/usr/bin/env python3
"""Print a table of flows in a common pattern, for a workload of kind `flows`."""

import argparse
import random
from collections.abc import Iterator

Flow = tuple[int, int, float]  # source, destination, and start in seconds


def flows(pattern: str, ranks: int, count: int, seconds: float) -> Iterator[Flow]:
    if pattern == "incast":
        yield from ((source, 0, 0.0) for source in range(1, ranks))
    elif pattern == "permutation":
        order = random.sample(range(ranks), ranks)
        yield from ((order[i - 1], order[i], 0.0) for i in range(ranks))
    else:
        for _ in range(count):
            source, destination = random.sample(range(ranks), 2)
            yield source, destination, random.uniform(0, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", choices=["incast", "permutation", "random"])
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--bytes", type=int, default=1_000_000, help="of each flow")
    parser.add_argument("--count", type=int, default=1000, help="of random flows")
    parser.add_argument("--seconds", type=float, default=0.01, help="in which random flows start")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.ranks < 2:
        parser.error("a flow needs two ranks")

    random.seed(options.seed)
    print("src,dst,bytes,start_s")
    for src, dst, start in flows(options.pattern, options.ranks, options.count, options.seconds):
        print(f"{src},{dst},{options.bytes},{start:.9f}")


if __name__ == "__main__":
    main()
