"""Rows of the reporting views as N-Triples that keep their rank, method and provenance.

Each result is an `rdf:Statement` with a stable IRI, so that any triple store takes it, and takes it again unchanged.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

from api_client.predictions import PREDICTED_ORIGINS
from api_client.rdf import literal

Row = Mapping[str, Any]

OWN = "urn:kgbrief:"
PROV = "http://www.w3.org/ns/prov#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
RELATIONS = {
    "instance": "http://www.w3.org/2002/07/owl#sameAs",
    "concept": "http://www.w3.org/2004/02/skos/core#exactMatch",
    "class": "http://www.w3.org/2002/07/owl#equivalentClass",
    "property": "http://www.w3.org/2002/07/owl#equivalentProperty",
}
"""The predicate for each kind of match."""


def described_rows(view: str, rows: Iterable[Row]) -> Iterator[str]:
    """Yield the lines for the rows of a view. Raises ValueError for a view that has no such form."""
    if view not in DESCRIBERS:
        raise ValueError(f"{view} holds no statements; those that do are {', '.join(DESCRIBERS)}")
    return (line for row in rows for line in DESCRIBERS[view](row))


def type_as_ntriples(uri: str, type_iri: str, confidence: float, origin: str) -> str:
    """Write a type as N-Triples. A predicted one is described as an `rdf:Statement`, and is not itself stated."""
    triple = f"<{uri}>", f"<{RDF}type>", f"<{type_iri}>"
    if origin not in PREDICTED_ORIGINS:
        return " ".join((*triple, "."))
    statement = _iri("prediction", uri, type_iri)
    about = {f"{OWN}confidence": float(confidence), f"{OWN}origin": origin}
    return "\n".join([*_statement(statement, *triple, "typer"), *_values(statement, about)])


def _summary(row: Row) -> list[str]:
    subject, predicate, value = row["triple"].removesuffix(" .").split(" ", 2)
    statement = _iri("fact", row["uri"], row["path"])
    about = {
        f"{OWN}rank": row["rank"],
        f"{OWN}score": row["score"],
        f"{OWN}method": row["method"],
        f"{OWN}modelVersion": row["model_version"],
        f"{OWN}predicateLabel": row["predicate_label"],
        f"{OWN}valueLabel": row["value_label"],
        f"{OWN}otherValues": row["other_values"],
    }
    return [
        row["path"],
        f"<{row['uri']}> <{OWN}summaryFact> <{statement}> .",
        *_statement(statement, subject, predicate, value, "summarizer"),
        *_values(statement, about),
    ]


def _type(row: Row) -> list[str]:
    lines = [type_as_ntriples(row["uri"], row["type"], row["confidence"], row["origin"])]
    statement = _iri("prediction" if row["origin"] in PREDICTED_ORIGINS else "type", row["uri"], row["type"])
    if row["origin"] not in PREDICTED_ORIGINS:
        lines += _statement(statement, f"<{row['uri']}>", f"<{RDF}type>", f"<{row['type']}>", None)
        lines += _values(statement, {f"{OWN}origin": row["origin"]})
    return lines + _values(statement, {f"{OWN}rank": row["rank"]})


def _match(row: Row) -> list[str]:
    triple = f"<{row['uri']}>", f"<{RELATIONS[row['kind']]}>", f"<{row['match']}>"
    statement = _iri("match", row["uri"], row["match"], row["method"])
    about = {f"{OWN}confidence": row["confidence"], f"{OWN}method": row["method"]}
    return [" ".join((*triple, ".")), *_statement(statement, *triple, "matcher"), *_values(statement, about)]


def _entity(row: Row) -> list[str]:
    fetched_at = row["fetched_at"]
    fetched_at = datetime.fromisoformat(fetched_at) if isinstance(fetched_at, str) else fetched_at
    about = {
        f"{RDFS}label": row["label"],
        f"{RDFS}comment": row["description"],
        f"{OWN}source": row["source"],
        f"{OWN}fetchedAt": fetched_at if fetched_at.tzinfo else fetched_at.replace(tzinfo=UTC),
    }
    return _values(row["uri"], about)


def link_lines(document: str, row: Row) -> list[str]:
    """Describe a link as the statement that a document mentions an entity. A NIL mention gives none."""
    if not row["uri"]:
        return []
    triple = f"<{_iri('document', document)}>", "<http://schema.org/mentions>", f"<{row['uri']}>"
    statement = _iri("link", document, str(row["start_offset"]), str(row["end_offset"]))
    about = {
        f"{OWN}document": document,
        f"{OWN}start": row["start_offset"],
        f"{OWN}end": row["end_offset"],
        f"{OWN}mention": row["mention"],
        f"{OWN}confidence": row["confidence"],
        f"{OWN}method": row.get("method"),
    }
    return [" ".join((*triple, ".")), *_statement(statement, *triple, "linker"), *_values(statement, about)]


DESCRIBERS: dict[str, Callable[[Row], list[str]]] = {
    "report_entities": _entity,
    "report_summaries": _summary,
    "report_types": _type,
    "report_matches": _match,
    "report_links": lambda row: link_lines(row["document"], row),
}


def _iri(kind: str, *parts: str) -> str:
    return f"{OWN}{kind}:{blake2b(' '.join(parts).encode(), digest_size=12).hexdigest()}"


def _statement(iri: str, subject: str, predicate: str, value: str, agent: str | None) -> list[str]:
    terms = {"type": f"<{RDF}Statement>", "subject": subject, "predicate": predicate, "object": value}
    lines = [f"<{iri}> <{RDF}{name}> {term} ." for name, term in terms.items()]
    return [*lines, f"<{iri}> <{PROV}wasAttributedTo> <{OWN}{agent}> ."] if agent else lines


def _values(iri: str, values: Mapping[str, Any]) -> list[str]:
    return [f"<{iri}> <{predicate}> {_literal(value)} ." for predicate, value in values.items() if value is not None]


def _literal(value: str | int | float | datetime) -> str:
    match value:
        case int():
            return literal(str(value), datatype=f"{XSD}integer")
        case float():
            return literal(f"{value:.3f}", datatype=f"{XSD}decimal")
        case datetime():
            return literal(value.isoformat(), datatype=f"{XSD}dateTime")
    return literal(value)
