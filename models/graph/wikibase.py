"""The statements of a Wikibase, which alone hold a date's precision and a quantity's unit."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from models.graph.description import Description, Links
from models.graph.prefixes import expand
from models.graph.terms import Triple, parse_literal, to_quantity

MAX_STATEMENTS = 20
"""How many statements of one property are read."""

_CLAIM = re.compile(r"(.*/prop/)(P\d+)")
_DATE = re.compile(r'"([-+]?\d+)-(\d\d)-(\d\d)T')
_TYPE, _BEST_RANK = expand("rdf:type"), expand("wikibase:BestRank")
_PRECISION, _UNIT = expand("wikibase:timePrecision"), expand("wikibase:quantityUnit")
_NO_UNIT = expand("wd:Q199")
_MEASURED = (f"<{expand('xsd:dateTime')}>", f"<{expand('xsd:decimal')}>")
_DECADE, _YEAR, _MONTH, _DAY = 8, 9, 10, 11


class Value(NamedTuple):
    """The value of a best statement, for the direct predicate of its property."""

    predicate: str
    term: str
    replaces: str
    """The plain value, which lacks the precision or unit."""
    triples: tuple[Triple, ...]


def statements_to_read(outgoing: Links) -> list[tuple[str, str]]:
    """The claim and node of each statement that may say more than the item's direct triples do."""
    found = []
    for claim, statements in outgoing.items():
        if "/prop/P" in claim and (parts := _CLAIM.fullmatch(claim)):
            direct = outgoing.get(f"{parts[1]}direct/{parts[2]}")
            if direct is None or direct[0].endswith(_MEASURED):
                found += [(claim, statement) for statement in statements[:MAX_STATEMENTS] if statement[0] != '"']
    return found


def value_nodes(statement: Links) -> list[str]:
    """The nodes that hold the details of a statement's value."""
    return [terms[0] for predicate, terms in statement.items() if "/prop/statement/value/P" in predicate]


def holds_shown_value(predicate: str) -> bool:
    """Whether a predicate of a statement or a value node leads to a value or a unit that a summary may show."""
    return predicate == _UNIT or "/prop/statement/P" in predicate


def read_values(
    descriptions: Sequence[Description], read: Callable[[Collection[str]], Mapping[str, Links]]
) -> dict[str, list[Value]]:
    """For each item that has any, the values that its best statements add or make precise."""
    items = (description for description in descriptions if "/entity/" in description.iri)
    wanted = [(item.iri, claim, node) for item in items for claim, node in statements_to_read(item.outgoing)]
    if not wanted:
        return {}
    statements = read({node for _, _, node in wanted})
    best = {node: links for node, links in statements.items() if _BEST_RANK in links.get(_TYPE, ())}
    details = read({node for links in best.values() for node in value_nodes(links)})
    values: dict[str, list[Value]] = {}
    for item, claim, node in wanted:
        base, _, number = claim.rpartition("/")
        states = f"{base}/statement/{number}"
        if states in best.get(node, ()):
            plain = best[node][states][0]
            detail = next((details[found] for found in value_nodes(best[node]) if found in details), {})
            triples = ((item, claim, node), (node, states, plain))
            values.setdefault(item, []).append(
                Value(f"{base}/direct/{number}", _precise(plain, detail), plain, triples)
            )
    return values


def _precise(term: str, detail: Links) -> str:
    if _UNIT in detail and detail[_UNIT][0] != _NO_UNIT and term[0] == '"':
        return to_quantity(parse_literal(term).text, detail[_UNIT][0])
    date = _DATE.match(term)
    digits = parse_literal(detail[_PRECISION][0]).text if _PRECISION in detail else ""
    if not (date and digits.isdecimal()):
        return term
    year, month, day = date.groups()
    if int(year) <= 0 and int(digits) >= _YEAR:  # Wikibase counts 1 BCE as the year 0
        year = f"-{1 - int(year):04}"
    if int(digits) >= _DAY:
        return f'"{year}-{month}-{day}"^^<{expand("xsd:date")}>'
    if int(digits) == _MONTH:
        return f'"{year}-{month}"^^<{expand("xsd:gYearMonth")}>'
    if int(digits) == _YEAR:
        return f'"{year}"^^<{expand("xsd:gYear")}>'
    if int(digits) == _DECADE and int(year) > 0:
        return f'"{int(year) // 10 * 10}s"'
    return f'"about {int(year)}"' if int(year) > 0 else f'"about {-int(year):,} BCE"'
