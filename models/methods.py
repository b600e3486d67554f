"""Each family of methods names them in its `Method`, the default first. Importing a family costs nothing."""

from importlib import import_module
from types import ModuleType


def module_of(family: ModuleType, method: str) -> ModuleType:
    """A method is the module of its name, loaded when first used."""
    return import_module(f"{family.__name__}.{method.replace('-', '_')}")
