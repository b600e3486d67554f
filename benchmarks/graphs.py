"""Graphs held in memory, for measuring the models without a database."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from api_client.rdf import read_triples
from models.graph.memory import MemoryGraph

__all__ = ["MemoryGraph", "triples_in"]


def triples_in(paths: Iterable[Path]) -> Iterable[tuple[str, str, str]]:
    for path in paths:
        with gzip.open(path) as stream:
            yield from read_triples(stream, "lines", path.resolve().as_uri())
