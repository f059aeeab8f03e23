"""Check that the manual's links, anchors and source paths lead somewhere, and that no page is lost.

usage: links.py SOURCE_TREE
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pages import Page, read_pages

LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)")
# Capitals mark a placeholder, as in test/LAYER.
SOURCE_PATH = re.compile(
    r"`((?:core|topology|collectives|models|workload|backends|simulation|analysis|reports|tools|api|test|examples|docs)/[a-z0-9_./-]*)[` ]"
)


def anchors(page: Page) -> set[str]:
    """As GitHub makes them from headings."""
    seen: Counter[str] = Counter()
    found = set()
    for heading in re.findall(r"^#+ (.*)$", page.prose, re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
    return found


def faults(root: Path, pages: list[Page]) -> Iterator[str]:
    anchors_of = {page.path: anchors(page) for page in pages}
    linked = set()
    for page in pages:
        for file, anchor in LINK.findall(page.prose):
            target = Path(os.path.normpath(page.path.parent / file)) if file else page.path
            if target != page.path:
                linked.add(target)
            if not (root / target).exists():
                yield f"{page.path}: there is no {target}"
            elif anchor and anchor not in anchors_of.get(target, set()):
                yield f"{page.path}: {target} has no heading #{anchor}"
        for path in SOURCE_PATH.findall(page.prose):
            if not (root / path).exists():
                yield f"{page.path}: there is no {path}"
    for page in pages:
        if page.path.name != "README.md" and page.path not in linked:
            yield f"{page.path}: no page links to it"


def main() -> int:
    root = Path(sys.argv[1])
    pages = read_pages(root)
    found = list(faults(root, pages))
    print(*found, f"{len(pages)} pages, {len(found)} faults", sep="\n")
    return 1 if found or not pages else 0


if __name__ == "__main__":
    sys.exit(main())
