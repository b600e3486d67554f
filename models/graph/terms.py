"""RDF terms as strings: a bare IRI, a blank node that starts with `_:`, or a literal in N-Triples."""

import functools
import json
from hashlib import blake2b
from typing import NamedTuple

_HASHER = blake2b(digest_size=8)


class Literal(NamedTuple):
    text: str
    language: str
    datatype: str


def is_iri(term: str) -> bool:
    return term[0] not in '"_'


def parse_literal(term: str) -> Literal:
    quoted, _, suffix = term.rpartition('"')
    text = json.loads(quoted + '"', strict=False) if "\\" in quoted else quoted[1:]
    return Literal(text, suffix[1:], "") if suffix[:1] == "@" else Literal(text, "", suffix[3:-1])


def to_ntriples(subject: str, predicate: str, value: str) -> str:
    return f"<{subject}> <{predicate}> " + (f"<{value}> ." if is_iri(value) else f"{value} .")


def local_name(iri: str) -> str:
    """What follows the namespace. DBpedia's names may themselves hold slashes."""
    namespace, found, name = iri.partition("dbpedia.org/resource/")
    if found and name:
        return name
    namespace = iri.rstrip("/#")
    cut = max(namespace.rfind("/"), namespace.rfind("#"))
    return namespace[(cut if cut >= 0 else namespace.rfind(":")) + 1 :] or iri


@functools.lru_cache(maxsize=1 << 15)
def key_of(text: str) -> int:
    """A signed 64-bit hash, the same on every machine: how arrays and indexes refer to a term."""
    hasher = _HASHER.copy()
    hasher.update(text.encode())
    return int.from_bytes(hasher.digest(), signed=True)
