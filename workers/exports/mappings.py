"""Matches in the formats that other tools read."""

import csv
import io
import re
from collections.abc import Sequence
from xml.sax.saxutils import quoteattr

import orjson

from api_client.provenance import RELATIONS
from models.graph.terms import to_ntriples
from models.graph.vocabulary import expand
from models.graph.wording import printable
from workers.db.views import Record

_SSSOM_COLUMNS = "subject_id predicate_id object_id mapping_justification confidence subject_label object_label"
_OUTSIDE_A_CURIE = re.compile(r"[^\w.~!$&'()*+,;=:@%-]|%(?![0-9a-fA-F]{2})", re.ASCII)
_START_OF_A_FORMULA = re.compile(r"^(?=\s*[=+@＝＋－＠-])")


def as_triple(match: Record) -> str:
    """Write one match as a line of N-Triples."""
    return to_ntriples(match["uri"], RELATIONS[match["kind"]], match["match"])


def as_sssom(matches: Sequence[Record]) -> str:
    """Write SSSOM/TSV, which names everything by CURIE, so each namespace gets a prefix."""
    prefixes: dict[str, str] = {}

    def curie(iri: str) -> str:
        # Readers drop a row whose CURIE is not ASCII, and escaping would make another IRI.
        # So the prefix takes in the last character that a CURIE may not have.
        cut = max((found.end() for found in _OUTSIDE_A_CURIE.finditer(iri)), default=iri.rfind(":") + 1)
        return f"{prefixes.setdefault(iri[:cut], f'ns{len(prefixes) + 1}')}:{iri[cut:]}"

    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", lineterminator="\n")
    writer.writerow(_SSSOM_COLUMNS.split())
    for match in matches:
        mapping = curie(match["uri"]), _as_known_curie(RELATIONS[match["kind"]]), curie(match["match"])
        labels = (_START_OF_A_FORMULA.sub("'", printable(match[name] or "")) for name in ("label", "match_label"))
        writer.writerow([*mapping, "semapv:CompositeMatching", f"{match['confidence']:.3f}", *labels])
    head = ["#curie_map:", *(f"#  {prefix}: {orjson.dumps(space).decode()}" for space, prefix in prefixes.items())]
    head += ["#license: https://w3id.org/sssom/license/unspecified", "#mapping_set_id: urn:kgbrief:matches"]
    return "\n".join([*head, table.getvalue().removesuffix("\n")])


def _as_known_curie(relation: str) -> str:
    return relation.replace(expand("owl:"), "owl:").replace(expand("skos:"), "skos:")


def as_alignment(matches: Sequence[Record]) -> str:
    """Write the format of the Ontology Alignment Evaluation Initiative."""
    cells = (
        f"<map><Cell><entity1 rdf:resource={quoteattr(pair['uri'])}/><entity2 rdf:resource={quoteattr(pair['match'])}/>"
        "<relation>=</relation>"
        f'<measure rdf:datatype="{expand("xsd:float")}">{pair["confidence"]:.3f}</measure></Cell></map>'
        for pair in matches
    )
    opening = (
        f'<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="{expand("rdf:")}">'
    )
    about = "<Alignment><xml>yes</xml><level>0</level><type>??</type>"
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', opening, about, *cells, "</Alignment></rdf:RDF>"])


def as_turtle(matches: Sequence[Record]) -> str:
    return "\n".join(map(as_triple, matches))


WRITERS = {"turtle": as_turtle, "sssom": as_sssom, "oaei": as_alignment}
"""The writer of each format."""
