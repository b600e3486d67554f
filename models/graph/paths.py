"""Paths: the way from a record, through its helper nodes, to a value.

A path is a string that stands wherever a predicate does. It holds its predicates, joined by spaces. After a
predicate come notes on the helper that it leads to: `=` and a role, such as "illustrator", or `~` and a kind, such
as "medium". A note is an IRI, or a quotation mark and percent-encoded text.
"""

import functools
from typing import NamedTuple
from urllib.parse import quote, unquote

NAME = "urn:kgbrief:name"
ALIAS = "urn:kgbrief:alsoCalled"
DESCRIPTION = "urn:kgbrief:description"
IDENTIFIER = "urn:kgbrief:identifier"
STAND_INS = (NAME, ALIAS, DESCRIPTION, IDENTIFIER)
"""These four stand for a path whose role is given by its helper, or for a name that is put together from parts."""

ASIDE = "urn:kgbrief:aside"
"""The first step of an incoming path that goes back to a helper with no owner, and on to one of its other values."""

ROLE_MARK, KIND_MARK = "=", "~"


class Step(NamedTuple):
    """One predicate of a path, with the notes on the helper that it leads to."""

    predicate: str
    roles: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()


def text_note(text: str) -> str:
    """Encode text as a note."""
    return '"' + quote(text, safe="")


def note_text(note: str) -> str:
    """The text of a note, or nothing if the note is an IRI."""
    return unquote(note[1:]) if note[0] == '"' else ""


@functools.lru_cache(maxsize=20_000)
def steps_of(path: str) -> tuple[Step, ...]:
    """Take a path apart. A plain predicate is a path of one step."""
    steps: list[Step] = []
    for token in path.split(" "):
        if steps and token.startswith(ROLE_MARK):
            steps[-1] = steps[-1]._replace(roles=(*steps[-1].roles, token[1:]))
        elif steps and token.startswith(KIND_MARK):
            steps[-1] = steps[-1]._replace(kinds=(*steps[-1].kinds, token[1:]))
        else:
            steps.append(Step(token))
    return tuple(steps)


def without_notes(path: str) -> str:
    """The predicates of a path alone."""
    return " ".join(step.predicate for step in steps_of(path)) if " " in path else path


def iris_in(path: str) -> list[str]:
    """The predicates and notes of a path that may have labels in the graph."""
    return [iri for step in steps_of(path) for iri in (step.predicate, *step.roles, *step.kinds) if iri[0] != '"']
