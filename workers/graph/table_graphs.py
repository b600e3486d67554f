"""A table as a graph: each row is an entity, each column a predicate, and each cell a fact."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from urllib.parse import quote

from api_client import iris
from api_client.rdf import Triple, literal
from models.graph.terms import key_of
from models.graph.vocabulary import expand
from workers.inputs.tables import Row, Table

TABLE_PREFIX = "urn:kgbrief:table/"
COLUMN_PREFIX = "urn:kgbrief:column/"
SAMPLE_ROWS = 1000
LEAST_DISTINCT_SHARE = 0.95
"""A key column may have a few blank or repeated cells, so that one slip does not change the IRIs of all rows."""
MISSING = frozenset({"", "NULL", "null", "NaN", "N/A", "n/a", "#N/A", "\\N"})
"""What programs write for no value. "NA" is not among them, since it is also Namibia."""

_IRI_HEADINGS = ("@id", "uri", "iri", "id", "item", "entity", "subject", "resource", "concept", "s")
_KEY_HEADING = re.compile(r"(?:.*_)?(?:id|identifier|key|code|uuid|number|no|nr)")
_IRI = re.compile(r"<?((?:https?://|urn:)[^\s<>]+)>?")
_DATE = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])")
_TYPE, _LABEL, _DATE_TYPE = map(expand, ("rdf:type", "rdfs:label", "xsd:date"))


def table_iri(name: str) -> str:
    """Return the class of a table's rows. The IRIs that are made for its rows start with it."""
    return TABLE_PREFIX + _escaped(name.lower())


def table_triples(name: str, table: Table) -> Iterator[Triple]:
    """Yield the triples of the table called `name`. Raises ValueError."""
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if not sample:
        return
    row_class, headings = table_iri(name), [_slug(heading) for heading in table.header]
    iri_column = _iri_column(table.header, sample)
    key_column = _key_column(headings, sample)
    predicates = {
        place: _predicate(heading, place)
        for place, heading in enumerate(table.header)
        if place != iri_column and (heading or place)  # an unnamed first column numbers the rows
    }
    has_types = _TYPE in predicates.values()
    used_keys: Counter[str] = Counter()
    used_columns: set[int] = set()
    for _, cells in chain(sample, table.rows):
        subject = None if iri_column is None else _as_iri(cells[iri_column])
        if subject is None:
            key = _key(cells, key_column)
            used_keys[key] += 1
            subject = f"{row_class}/{_escaped(key)}" + (f";{used_keys[key]}" if used_keys[key] > 1 else "")
        if not has_types:
            yield subject, _TYPE, row_class
        for place, predicate in predicates.items():
            if cells[place] not in MISSING:
                used_columns.add(place)
                yield subject, predicate, _value(cells[place])
    if not has_types:
        yield row_class, _TYPE, expand("rdfs:Class")
        yield row_class, _LABEL, literal(name.replace("_", " "))
    for place in sorted(used_columns):
        if predicates[place].startswith(COLUMN_PREFIX):
            yield predicates[place], _TYPE, expand("rdf:Property")
            yield predicates[place], _LABEL, literal(headings[place].replace("_", " ") or f"column {place + 1}")


def _iri_column(header: Sequence[str], sample: Sequence[Row]) -> int | None:
    """Return the column with the rows' own IRIs: one that is called so, or else the first. A website is not it."""
    headings = [heading.lstrip("?").lower() for heading in header]
    named = [headings.index(heading) for heading in _IRI_HEADINGS if heading in headings]
    for place in (*named, 0):
        filled = [cells[place] for _, cells in sample if cells[place] not in MISSING]
        if 2 * sum(_as_iri(cell) is not None for cell in filled) > len(filled):
            if _as_iri(header[place]):
                raise ValueError("it has no header; put the names of the columns in its first row")
            if place in named or _is_distinct(place, sample):
                return place
    return None


def _key_column(headings: Sequence[str], sample: Sequence[Row]) -> int | None:
    """Return the column that tells the rows apart: one that is called an id, or else the shortest with words.

    Other numbers and dates come last, since they are usually measurements, which get corrected.
    """

    def preference(place: int) -> tuple[bool, bool, bool, int]:
        column = [cells[place] for _, cells in sample]
        has_words = 2 * sum(any(map(str.isalpha, cell)) for cell in column) > len(column)
        length = sum(map(len, column)) if has_words else 0
        return headings[place] != "id", not _KEY_HEADING.fullmatch(headings[place]), not has_words, length

    distinct = [place for place, heading in enumerate(headings) if heading and _is_distinct(place, sample)]
    return min(distinct, key=preference, default=None)


def _is_distinct(place: int, sample: Sequence[Row]) -> bool:
    return len({cells[place] for _, cells in sample} - MISSING) >= LEAST_DISTINCT_SHARE * len(sample)


def _key(cells: Sequence[str], key_column: int | None) -> str:
    """Return a row's key. Without one it is a checksum of the row, which sorting the table does not change."""
    if key_column is not None and cells[key_column] not in MISSING and len(cells[key_column]) <= 200:
        return cells[key_column]
    return f"{key_of(chr(0).join(sorted(filter(None, cells)))) % 2**64:016x}"


def _predicate(heading: str, place: int) -> str:
    """A heading that is an IRI or a known prefixed name is that predicate."""
    return _as_iri(expand(heading)) or COLUMN_PREFIX + _escaped(_slug(heading) or f"column_{place + 1}")


def _slug(heading: str) -> str:
    """Write "Date added", "DATE_ADDED" and "dateAdded" alike."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading.lstrip("?@"))
    return "_".join(re.sub(r"[_-]", " ", spaced).lower().split())


def _value(cell: str) -> str:
    return _as_iri(cell) or literal(cell, datatype=_DATE_TYPE if _DATE.fullmatch(cell) else None)


def _as_iri(cell: str) -> str | None:
    found = _IRI.fullmatch(cell)
    return found[1] if found and iris.is_valid(found[1]) else None


def _escaped(text: str) -> str:
    """Percent-encode all but letters, digits and a few safe marks."""
    return re.sub(r"[^\w.~-]+", lambda unsafe: quote(unsafe[0], safe=""), text)
