"""The built-in prefixes, which users may write wherever an IRI is taken."""

import re

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "schema": "http://schema.org/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "void": "http://rdfs.org/ns/void#",
    "geo": "http://www.w3.org/2003/01/geo/wgs84_pos#",
    "georss": "http://www.georss.org/georss/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "wikibase": "http://wikiba.se/ontology#",
}
SCHEMA_ORG = [PREFIXES["schema"], "https://schema.org/"]
"""schema.org is published under both."""

_COORDINATES = re.compile(r"-?\d+(\.\d+)?,-?\d")  # as in a `geo:` URI


def expand(name: str) -> str:
    """Return the IRI for `name`, which may use a built-in prefix."""
    name = name.strip().strip("<>")
    prefix, _, rest = name.partition(":")
    return PREFIXES[prefix] + rest if prefix in PREFIXES and not _COORDINATES.match(rest) else name


def abbreviate(path: str) -> str:
    """Write the IRIs of a predicate or path with built-in prefixes, where they have one."""

    def shorten(iri: str) -> str:
        prefix = next((prefix for prefix, namespace in PREFIXES.items() if iri.startswith(namespace)), None)
        return f"{prefix}:{iri.removeprefix(PREFIXES[prefix])}" if prefix else iri

    return " ".join(map(shorten, path.split()))
