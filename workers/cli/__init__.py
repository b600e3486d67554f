"""The `kgbrief` command. Commands import what they need when they run, so that help is instant."""

import io
import sys
from importlib import import_module

from workers.cli.framework import app

# In the order in which help lists their commands.
for _name in (
    "demo",
    "enriching",
    "following",
    "reading",
    "linking",
    "digesting",
    "matching",
    "exploring",
    "teaching",
    "serving",
    "operating",
):
    import_module(f"{__name__}.{_name}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # data is UTF-8 in any locale
    app(prog_name="kgbrief")
