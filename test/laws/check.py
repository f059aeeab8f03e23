"""Checks laws that every result of Weft must obey, on small random scenarios.

    check.py WEFT SEED CASES [--library best] [--law NAME]...

Each law gets CASES cases. A case depends only on the seed, the law and its number. Each broken
law is printed with a command that reproduces it, and the exit status is then 1. NCCL's own choices
may break the laws of order, so those are exact only with `--library best`.
"""

import argparse
import random
import sys
from dataclasses import dataclass, field

from laws import LAWS, Law
from program import Broken, Refused, Weft


@dataclass
class Tally:
    checked: int = 0
    refused: int = 0
    breaches: list[float] = field(default_factory=list)


def check(weft: Weft, law: Law, seed: int, cases: int, verbose: bool) -> Tally:
    tally = Tally()
    for case in range(cases):
        try:
            law(weft, random.Random(f"{seed} {law.__name__} {case}"))
        except Refused as refusal:
            tally.refused += 1
            if verbose:
                print(f"refused {law.__name__} #{case}: {refusal}", file=sys.stderr)
            continue
        except Broken as broken:
            tally.breaches.append(broken.size)
            print(f"BROKEN {law.__name__} #{case} by {broken.size:.2%}: {broken.what}")
            print(f"    {broken.command}", flush=True)
        tally.checked += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("weft", help="the program's path")
    parser.add_argument("seed", type=int)
    parser.add_argument("cases", type=int, help="cases for each law")
    parser.add_argument(
        "--law", action="append", choices=[law.__name__ for law in LAWS], metavar="NAME"
    )
    parser.add_argument("--library", help="the value of collectives.library")
    parser.add_argument(
        "--verbose", action="store_true", help="say why cases were refused"
    )
    options = parser.parse_args()
    laws = [law for law in LAWS if not options.law or law.__name__ in options.law]
    weft = Weft(options.weft, options.library)
    tallies = {
        law.__name__: check(weft, law, options.seed, options.cases, options.verbose)
        for law in laws
    }
    print(f"{'law':24}{'checked':>8}{'refused':>8}{'broken':>8}{'worst':>10}")
    for name, tally in tallies.items():
        worst = f"{max(tally.breaches):.1%}" if tally.breaches else ""
        print(
            f"{name:24}{tally.checked:8}{tally.refused:8}{len(tally.breaches):8}{worst:>10}"
        )
    # A law whose cases were all refused has not been checked, which must not pass for success.
    return int(any(tally.breaches or not tally.checked for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
