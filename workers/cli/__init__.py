"""The `kgbrief` command. Commands import what they need when they run, so that help is instant."""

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
    "operating",
):
    import_module(f"{__name__}.{_name}")


def main() -> None:
    app(prog_name="kgbrief")
