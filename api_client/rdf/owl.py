"""The syntaxes of ontologies that are not RDF: OWL/XML, OWL's functional syntax and OBO.

Horned-OWL maps them to triples, in memory. It follows no imports.
"""

import re
from itertools import accumulate
from typing import IO

from api_client.rdf.syntax import LEAD, MAX_NESTING, RdfError

EXTENSIONS = {".owx": "owx", ".ofn": "ofn", ".obo": "obo"}

_OWL = b"http://www.w3.org/2002/07/owl#"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_STARTS = {
    # In RDF/XML, an `owl:Ontology` comes inside `rdf:RDF` or has an `rdf:about`.
    "owx": re.compile(LEAD + rb"(?:<[?!][^<]*+)*+<(?:\w+:)?Ontology\s(?![^>]*:about=)[^>]*" + re.escape(_OWL)),
    "ofn": re.compile(LEAD + rb"(?:#[^\n]*+\s*+)*+(?:Prefix|Ontology)\s*\("),
    "obo": re.compile(LEAD + rb"(?:format-version:|\[Term\]\s+id:)"),
}
_STRING_IRI_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"|<[^<>\s]*+>|#.*')
_OBO_AXIOMS = re.compile(r"^owl-axioms:.*", re.MULTILINE)


def guess_owl_syntax(start: bytes) -> str | None:
    """Return the syntax of an ontology that begins so, or None for RDF. A name such as `a.owl` does not tell."""
    return next((syntax for syntax, pattern in _STARTS.items() if pattern.match(start)), None)


def to_ntriples(stream: IO[bytes], syntax: str, base: str) -> bytes:
    """Convert an ontology. `syntax` is one of the values of `EXTENSIONS`."""
    import pyhornedowl  # slow to import

    text = _plain_xml(stream, base) if syntax == "owx" else _plain_text(stream, syntax)
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, syntax)  # type: ignore[arg-type]
        return ontology.save_to_string("nt").encode()  # type: ignore[arg-type]
    except ValueError as error:
        raise _explained(str(error), text, syntax) from error


def _plain_xml(stream: IO[bytes], base: str) -> str:
    """The document with a base, and with its entities expanded, which Horned-OWL does not do."""
    from xml.etree import ElementTree

    depth = 0
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if not depth:
                root = element
            depth += 1 if event == "start" else -1
            if depth > MAX_NESTING:
                raise RdfError(f"elements are nested more than {MAX_NESTING} deep")
    except (ElementTree.ParseError, LookupError) as error:
        raise RdfError(str(error)) from error
    root.attrib.setdefault(_XML_BASE, root.get("ontologyIRI", base))
    return ElementTree.tostring(root, "unicode")


def _plain_text(stream: IO[bytes], syntax: str) -> str:
    try:
        text = stream.read().decode()
    except UnicodeDecodeError as error:
        raise RdfError("this is not UTF-8", error.object.count(b"\n", 0, error.start) + 1) from error
    # The parser overflows its stack on deep nesting.
    axioms = "".join(_OBO_AXIOMS.findall(text)) if syntax == "obo" else _STRING_IRI_OR_COMMENT.sub("", text)
    depths = accumulate(1 if bracket == "(" else -1 for bracket in re.findall("[()]", axioms))
    if max(depths, default=0) > MAX_NESTING:
        raise RdfError(f"expressions are nested more than {MAX_NESTING} deep")
    return text


def _explained(message: str, text: str, syntax: str) -> RdfError:
    """Horned-OWL's errors are dumps of its own structures. This picks out the reason and the place."""
    name = {"owx": "OWL/XML", "ofn": "OWL functional syntax", "obo": "OBO"}[syntax]
    reason = re.search(r'ValidityError\("(.{1,200}?)", ', message)
    position = re.search(r"Byte(?:Position|Span)\((\d+)", message)
    line = text.encode().count(b"\n", 0, int(position[1])) + 1 if position and syntax != "owx" else None
    return RdfError(f"this is not valid {name}" + (f": {reason[1]}" if reason else ""), line)
