"""The manual's pages, as fenced blocks and the prose around them."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(
    r"^(?:<!-- not run: ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)


@dataclass
class Block:
    place: str
    language: str
    text: str
    why_not_run: str | None


@dataclass
class Page:
    path: Path  # from the top of the tree
    blocks: list[Block]
    prose: str


def read_page(root: Path, path: Path) -> Page:
    text = (root / path).read_text(encoding="utf-8")
    blocks = []
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start(3))
        blocks.append(Block(f"{path}:{line}", fence[2], fence[3], fence[1]))
    return Page(path, blocks, FENCE.sub("", text))


def read_pages(root: Path) -> list[Page]:
    patterns = ["*.md", "docs/*.md", "examples/**/*.md"]
    paths = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    return [read_page(root, path.relative_to(root)) for path in paths]
