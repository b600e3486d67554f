"""A wheel and a git URL in clean environments: the demo's time, and the main job beside a user's `models.py`."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import print_table, require
from benchmarks.processes import run, watched
from tests.support import graphs

ROOT = Path(__file__).parents[1]
BOOKS = 6000
"""Enough for the run to start worker processes."""


def install(folder: Path, target: str) -> Path:
    run([sys.executable, "-m", "venv", folder])
    run([folder / "bin/pip", "install", target])
    return folder / "bin/kgbrief"


def try_out(command: list[object], home: Path) -> list[str]:
    home.mkdir()
    (home / "workers").mkdir()
    for name in ("models.py", "workers/__init__.py"):
        (home / name).write_text("raise SystemExit('the module of the user was imported')")
    graphs.write(home / "books.ttl", graphs.library(BOOKS))
    options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"]}}
    seconds = []
    for db in ("first.db", "second.db"):
        with watched() as usage:
            run([*command, "demo", "--db", db], **options)
        seconds.append(f"{usage.seconds:.1f} s")
    done = json.loads(run([*command, "run", "--source", "books.ttl", "--format", "json"], **options))["done"]
    require(done > BOOKS, f"only {done} were done")
    return [*seconds, f"{done:,}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT])
        wheel = str(next(folder.glob("*.whl")))
        rows = [["git URL", *try_out([install(folder / "git", f"git+file://{ROOT}")], folder / "first")]]
        program = install(folder / "wheel", wheel)
        shutil.copytree(folder / "wheel", folder / "untouched", symlinks=True)
        rows.append(["wheel", *try_out([program], folder / "second")])
        shutil.rmtree(folder / "wheel")
        (folder / "untouched").rename(folder / "wheel")
        run(["chmod", "-R", "a-w", folder / "wheel"])
        # Root ignores permissions until it gives up that capability.
        humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
        rows.append(["wheel, read-only", *try_out([*humble, program], folder / "third")])
        require(not list((folder / "wheel").rglob("*.nbi")), "the read-only install was written to")
        run(["chmod", "-R", "u+w", folder / "wheel"])
    print_table(["install", "first demo", "second demo", "entities of the main job"], rows)


if __name__ == "__main__":
    main()
