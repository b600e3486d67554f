"""RDF terms as strings: a bare IRI, a blank node that starts with `_:`, or a literal in N-Triples."""

import functools
import json
from hashlib import blake2b
from typing import NamedTuple

Triple = tuple[str, str, str]

UNIT_PREFIX = "urn:kgbrief:unit:"
"""The datatype of a quantity is this, followed by its unit as a note of a path."""
_UNIT_TEXT = "|"
"""Stands for the quotation mark of a note, which a datatype cannot hold."""
_HASHER = blake2b(digest_size=8)


class Literal(NamedTuple):
    """The parts of a literal. Those that it lacks are empty."""

    text: str
    language: str
    datatype: str


def is_iri(term: str) -> bool:
    """Whether a term is neither a literal nor a blank node."""
    return term[0] not in '"_'


def parse_literal(term: str) -> Literal:
    """Take a literal apart, and undo its escapes."""
    quoted, _, suffix = term.rpartition('"')
    text = json.loads(quoted + '"', strict=False) if "\\" in quoted else quoted[1:]
    return Literal(text, suffix[1:], "") if suffix[:1] == "@" else Literal(text, "", suffix[3:-1])


def to_literal(text: str) -> str:
    """Write text as a plain literal."""
    return json.dumps(text, ensure_ascii=False)


def to_quantity(amount: str, unit: str) -> str:
    """Write an amount as a literal that carries its unit."""
    datatype = UNIT_PREFIX + unit.replace('"', _UNIT_TEXT)
    return f"{to_literal(amount)}^^<{datatype}>"


def unit_of(term: str) -> str:
    """The unit that `to_quantity` gave a term, or nothing."""
    datatype = term.rpartition('"')[2][3:-1]
    return datatype.removeprefix(UNIT_PREFIX).replace(_UNIT_TEXT, '"') if datatype.startswith(UNIT_PREFIX) else ""


def to_ntriples(subject: str, predicate: str, value: str) -> str:
    """Write a triple as a line of N-Triples."""
    start, end = (f"<{term}>" if is_iri(term) else term for term in (subject, value))
    return f"{start} <{predicate}> {end} ."


def local_name(iri: str) -> str:
    """The part of an IRI after its namespace. DBpedia's names may themselves hold slashes."""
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
