"""The `kgbrief` command. Commands import what they need when they run, so that help is instant."""

from workers.cli import enriching, exploring, following, linking, operating, reading, teaching
from workers.cli.framework import app

__all__ = ["app", "enriching", "exploring", "following", "linking", "main", "operating", "reading", "teaching"]


def main() -> None:
    app(prog_name="kgbrief")
