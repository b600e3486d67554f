"""Summarizers order the facts of each entity, and one selection turns any such ranking into summaries.

To add one, write a module that sets `SUMMARIZER: Summarizer`, and put its name in `Method`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from models.summaries.summarizer import Summarizer

Method = Literal["ranked", "es-lda"]
"""The summarizers, with the default first."""


def load(method: Method) -> "Summarizer":
    """Return the summarizer of that name. It is imported only now, so that listing the names loads no NumPy."""
    summarizer: Summarizer = import_module(f"{__name__}.{method.replace('-', '_')}").SUMMARIZER
    return summarizer
