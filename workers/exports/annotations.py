"""Links in the forms that annotation tools read: W3C Web Annotations, and the NLP Interchange Format (NIF) 2.0."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO
from urllib.parse import quote

import orjson

from api_client import iris
from api_client.rdf import literal
from models.graph.terms import to_ntriples
from models.graph.vocabulary import RDF_TYPE, expand
from workers.context import Context
from workers.db.views import Record
from workers.errors import UsageError
from workers.linking.documents import read_document

LINKS_VIEW = "report_links"
QUOTED_CHARACTERS = 32
"""How much of the text before and after a mention an annotation quotes, so that it is found after an edit."""
NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"


def write_web_annotations(context: Context, view: str, links: Iterable[Record], output: IO[bytes]) -> None:
    """Write the links that are not NIL as one JSON-LD annotation page, with an annotation on each line."""
    if view != LINKS_VIEW:
        raise UsageError(f"{view} holds no annotations; they are for {LINKS_VIEW}")
    output.write(b'{"@context": "http://www.w3.org/ns/anno.jsonld", "id": "urn:kgbrief:links", ')
    output.write(b'"type": "AnnotationPage", "items": [')
    separator = b"\n"
    for source, text, own in _by_document(context, links):
        for link in own:
            if link["uri"]:
                output.write(separator + orjson.dumps(_to_annotation(source, text, link)))
                separator = b",\n"
    output.write(b"\n]}\n")


def _to_annotation(source: str, text: str, link: Record) -> Record:
    start, end = link["start_offset"], link["end_offset"]
    quotation = {
        "type": "TextQuoteSelector",
        "exact": link["mention"],
        "prefix": text[max(start - QUOTED_CHARACTERS, 0) : start],
        "suffix": text[end : end + QUOTED_CHARACTERS],
    }
    return {
        "id": _stretch_iri(source, start, end),
        "type": "Annotation",
        "motivation": "identifying",
        "body": link["uri"],
        "target": {
            "source": source,
            "selector": [quotation, {"type": "TextPositionSelector", "start": start, "end": end}],
        },
        f"{ITS}taConfidence": link["confidence"],
    }


def write_nif(context: Context, links: Iterable[Record], output: IO[bytes]) -> None:
    """Write each document's text and mentions, a triple a line. A NIL mention has no `taIdentRef`."""
    for source, text, own in _by_document(context, links):
        whole = _stretch_iri(source, 0, len(text))
        lines = _stretch(whole, "Context", 0, len(text), {f"{NIF}isString": literal(text)})
        for link in own:
            start, end = link["start_offset"], link["end_offset"]
            values = {f"{NIF}anchorOf": literal(link["mention"]), f"{NIF}referenceContext": whole}
            if link["uri"]:
                confidence = literal(f"{link['confidence']:.4f}", datatype=expand("xsd:double"))
                values |= {f"{ITS}taIdentRef": link["uri"], f"{ITS}taConfidence": confidence}
            lines += _stretch(_stretch_iri(source, start, end), "Phrase", start, end, values)
        output.writelines(f"{line}\n".encode() for line in lines)


def _stretch(iri: str, kind: str, start: int, end: int, values: dict[str, str]) -> list[str]:
    pairs = [(RDF_TYPE, NIF + kind), (RDF_TYPE, f"{NIF}RFC5147String"), *values.items()]
    for name, offset in (("beginIndex", start), ("endIndex", end)):
        pairs.append((NIF + name, literal(str(offset), datatype=expand("xsd:nonNegativeInteger"))))
    return [to_ntriples(iri, predicate, value) for predicate, value in pairs]


def _stretch_iri(source: str, start: int, end: int) -> str:
    return f"{source.replace('#', '%23')}#char={start},{end}"


def _by_document(context: Context, links: Iterable[Record]) -> Iterator[tuple[str, str, Iterator[Record]]]:
    """Yield each document's IRI, text and links. A name that is no web address is put into a URN."""
    for name, own in groupby(links, lambda link: link["document"]):
        is_address = "://" in name and iris.is_valid(name)
        source = name if is_address else f"urn:kgbrief:document:{quote(name, safe='')}"
        yield source, read_document(context, name).text, own
