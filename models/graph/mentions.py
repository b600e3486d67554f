"""Which facts an entity's own abstract or description mentions."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from models.arrays import Flags, Ints
from models.graph.facts import Facts
from models.graph.vocabulary import Role

MAX_CHARACTERS = 600
"""How much of an entity's text counts. What comes later is seldom what it is known for."""
MIN_CHARACTERS = 3
MIN_STEM = 5
_STATE = re.compile(r"^[\w' ]*\b(?:republic|kingdom|states?|duchy|commonwealth) of (?:the )?")
_YEAR = re.compile(r"\d{4}(?=-\d\d)")


def find_mentions(facts: Facts, texts: Sequence[str]) -> tuple[Ints, Flags]:
    """For each row, where its entity's text first mentions its value, or -1; and for each entity, whether it has text.

    `texts` has each term in lower case. A date counts by its year, and a name without its qualifier.
    """
    is_abstract = facts.has_role(Role.ABSTRACT)
    abstracts = [""] * len(facts.descriptions)
    for entity, value in zip(facts.entity[is_abstract].tolist(), facts.value[is_abstract].tolist(), strict=True):
        abstracts[entity] += facts.terms[value][:MAX_CHARACTERS].lower()
    has_text = np.array(list(map(bool, abstracts)), bool)

    is_own = facts.where_relation(lambda relation: not relation.incoming and relation.role is not Role.LABEL)
    rows = np.flatnonzero(has_text[facts.entity] & is_own & ~is_abstract)
    forms = {value: _searched_form(texts[value]) for value in np.unique(facts.value[rows]).tolist()}
    positions = np.full(len(facts.value), -1)
    pairs = zip(facts.entity[rows].tolist(), facts.value[rows].tolist(), strict=True)
    positions[rows] = [_find_word(abstracts[entity], forms[value]) for entity, value in pairs]
    return positions, has_text


@functools.lru_cache(maxsize=50_000)
def _searched_form(text: str) -> str:
    year = _YEAR.match(text)
    form = year[0] if year else text.partition(" (")[0].partition(", ")[0]
    # "American" bears out the United States of America, and "Italian" Italy.
    form = _STATE.sub("", form) if " of " in form else form
    if len(form) >= MIN_STEM and form.endswith(("a", "y")):
        form = form[:-1]
    return form if len(form) >= MIN_CHARACTERS or not form.isascii() else ""


def _find_word(text: str, form: str) -> int:
    """A match must start a word but need not end one, so that "Austrian" mentions Austria."""
    position = text.find(form) if form else -1
    while position > 0 and text[position - 1].isalpha() and text[position - 1].isascii():
        position = text.find(form, position + 1)
    return position
