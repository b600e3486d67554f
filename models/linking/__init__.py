"""Linking mentions in text to a knowledge base (Gottipati and Jiang 2011, and a ranker on top).

A text goes through `spotting` (where the base's names occur), `candidates` (what each may mean), a `Linker` (which
one it means) and `mentions` (whether it was meant as a name at all). `linking` runs these steps.
Importing this package loads no method, so that commands start quickly.
"""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from models.linking.linker import Linker

Method = Literal["ranked", "query-expansion"]

INDEX_FORMAT = 3
"""Raise this whenever entries or names change, so that stored indexes are built again."""


def load(method: Method) -> "Linker":
    """Return the linker of this name, with the weights or constants that are shipped."""
    match method:
        case "ranked":
            from models.linking.weights import shipped

            return shipped()
        case "query-expansion":
            from models.linking.expansion import Expansion

            return Expansion()
