"""Run the commands of the manual, and everything in examples/.

usage: commands.py SOURCE_TREE WEFT [PAGE...]

Each page runs in a scratch folder of its own, which holds a copy of examples/. CONTRIBUTING.md says
how pages mark files to save, quoted output, and commands that cannot run here.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pages import Block, Page, read_pages

# A test must not build, install or submit anything.
RUNNABLE = re.compile(
    r"(?!.*--executor)(weft|build/release/weft|examples/\S+|cat|head|grep|export PATH=\S+)( |$)"
)
# On these pages a command that is not run here must be a line of .ci/run.
WHOLLY_RUN = {Path("README.md"), Path("docs/tutorial.md")}
FILE_TO_SAVE = re.compile(r"# ([\w.-]+\.(?:yaml|csv))\n")


def commands_in(block: Block) -> list[str]:
    lines = block.text.replace("\\\n", " ").splitlines()
    return [command for line in lines if (command := re.sub(r"(^| +)# .*", "", line).strip())]


def is_excerpt(quoted: str, output: str) -> bool:
    """Whether these lines follow each other in the output. `...` stands for anything."""

    def squeezed(text: str) -> str:
        return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())

    pieces = [re.escape(piece.strip()) for piece in squeezed(quoted).split("...")]
    pattern = "^" + ".*".join(pieces) + "$"
    return re.search(pattern, squeezed(output), re.MULTILINE | re.DOTALL) is not None


def has_keys(yaml: str, *keys: str) -> bool:
    return all(re.search(rf"^({key}):", yaml, re.MULTILINE) for key in keys)


class Runner:
    def __init__(self, root: Path, weft: Path) -> None:
        self.root = root
        self.weft = weft
        self.passed: list[str] = []
        self.failures: list[str] = []

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as name:
            # One level down, so that no page can lean on a file outside the tree.
            folder = Path(name) / "tree"
            shutil.copytree(self.root / "examples", folder / "examples")
            (folder / "build/release").mkdir(parents=True)
            (folder / "build/release/weft").symlink_to(self.weft)
            yield folder

    def run(self, place: str, command: str, folder: Path) -> str:
        """Returns both streams of output."""
        began = time.monotonic()
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=os.environ | {"PATH": f"{folder}/build/release:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        print(f"{time.monotonic() - began:5.1f} s  {place}: {command}", flush=True)
        if done.returncode == 0:
            self.passed.append(command)
        else:
            self.failures.append(f"{place}: status {done.returncode} from {command}\n{done.stderr}")
        return done.stdout + done.stderr

    def run_block(self, page: Page, block: Block, folder: Path) -> str:
        output = ""
        for command in commands_in(block):
            if RUNNABLE.match(command) and not block.why_not_run:
                output += self.run(block.place, command, folder)
            elif page.path not in WHOLLY_RUN:
                print(f"not run  {block.place}: {command}")
            elif command not in (self.root / ".ci/run").read_text().splitlines():
                self.failures.append(f"{block.place}: neither this test nor .ci/run runs {command}")
        return output

    def run_page(self, page: Page) -> None:
        output = ""
        with self.scratch() as folder:
            for block in page.blocks:
                if block.language == "sh":
                    output = self.run_block(page, block, folder)
                elif block.language == "output":
                    if not is_excerpt(block.text, output):
                        self.failures.append(f"{block.place}: the output is now\n{output}")
                elif name := FILE_TO_SAVE.match(block.text):
                    (folder / name[1]).write_text(block.text, encoding="utf-8")
                elif has_keys(block.text, "version", "workload|jobs") and not block.why_not_run:
                    (folder / "shown.yaml").write_text(block.text, encoding="utf-8")
                    self.run(block.place, "weft run shown.yaml", folder)

    def run_examples(self) -> None:
        """The scenarios, studies and scripts that no page has run as they are."""
        with self.scratch() as folder:
            for path in self.examples():
                text = (self.root / path).read_text(errors="replace")
                if os.access(self.root / path, os.X_OK):
                    uses = (used for used in self.passed if used.startswith(f"{path} "))
                    command = next(uses, str(path))
                elif path.suffix == ".yaml" and has_keys(text, "scenario|recipe"):
                    command = f"weft sweep {path}"
                elif path.suffix == ".yaml" and has_keys(text, "workload|jobs"):
                    command = f"weft run {path}"
                else:
                    continue
                if command not in self.passed:
                    self.run("examples", command, folder)

    def examples(self) -> list[Path]:
        """Without the pages, and the programs that the tests of each API run."""
        files = (path for path in sorted(self.root.glob("examples/**/*")) if path.is_file())
        paths = [path.relative_to(self.root) for path in files if path.suffix != ".md"]
        return [path for path in paths if path.parts[1] not in ("api", "python")]

    def check_that_examples_are_used(self) -> None:
        """By a command that passed, or by a file that one used."""
        unused = set(self.examples())
        users = [(Path(), command) for command in self.passed]
        for folder, text in users:
            for word in re.findall(r"[\w./-]+", re.sub(r"#.*", "", text)):
                path = Path(os.path.normpath(folder / word))
                if path not in unused:
                    continue
                unused.remove(path)
                if path.suffix == ".yaml":
                    users.append((path.parent, (self.root / path).read_text()))
        self.failures += [f"{path}: nothing runs or uses it" for path in sorted(unused)]


def main() -> int:
    root, weft, *wanted = (Path(word) for word in sys.argv[1:])
    runner = Runner(root.resolve(), weft.resolve())
    for page in read_pages(root):
        if page.path in wanted or not wanted:
            runner.run_page(page)
    if not wanted:
        runner.run_examples()
        runner.check_that_examples_are_used()
    for failure in runner.failures:
        print("FAILED:", failure)
    print(f"{len(runner.passed)} commands passed; {len(runner.failures)} failures")
    return 1 if runner.failures or not runner.passed else 0


if __name__ == "__main__":
    sys.exit(main())
