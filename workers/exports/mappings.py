"""Matches in the formats that other tools read."""

from collections.abc import Sequence
from xml.sax.saxutils import quoteattr

from models.graph.terms import local_name, to_ntriples
from models.graph.vocabulary import expand
from workers.db.views import Record

RELATIONS = {"instance": "owl:sameAs", "class": "owl:equivalentClass", "property": "owl:equivalentProperty"}


def as_triple(match: Record) -> str:
    """Write one match as a line of N-Triples."""
    return to_ntriples(match["uri"], expand(RELATIONS[match["kind"]]), match["match"])


def as_sssom(matches: Sequence[Record]) -> str:
    """Write SSSOM/TSV, which names everything by CURIE, so each namespace gets a prefix."""
    prefixes: dict[str, str] = {}

    def curie(iri: str) -> str:
        cut = iri.rindex(local_name(iri))
        return f"{prefixes.setdefault(iri[:cut], f'ns{len(prefixes) + 1}')}:{iri[cut:]}"

    rows = [
        f"{curie(match['uri'])}\t{RELATIONS[match['kind']]}\t{curie(match['match'])}\tsemapv:CompositeMatching\t{match['confidence']:.3f}"
        for match in matches
    ]
    head = ["#curie_map:", *(f'#  {prefix}: "{namespace}"' for namespace, prefix in prefixes.items())]
    head += ["#license: https://w3id.org/sssom/license/unspecified", "#mapping_set_id: urn:kgbrief:matches"]
    return "\n".join([*head, "subject_id\tpredicate_id\tobject_id\tmapping_justification\tconfidence", *rows])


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
