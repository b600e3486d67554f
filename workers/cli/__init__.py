"""The `kgbrief` command: a thin layer over the features' public functions."""

import io
import sys
from importlib import import_module

from workers.cli.framework import app

# In the order in which help lists their commands.
_COMMANDS = "demo entities inspection feeds results links digests matches review topics training service queue"
for _module in _COMMANDS.split():
    import_module(f"{__name__}.commands.{_module}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # data is UTF-8 in any locale
    app(prog_name="kgbrief")
