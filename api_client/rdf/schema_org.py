"""A stand-in for schema.org's JSON-LD context, so that the usual web markup is read with no network.

The real context maps every term into one namespace, and says which properties take an IRI or a date.
"""

import re
from typing import Any

URL = re.compile(r"https?://(?:www\.)?schema\.org(?:/|/docs/jsonldcontext\.json(?:ld)?)?#?")

_WITH_IRIS = (
    "acquireLicensePage additionalType archivedAt codeRepository contentUrl discussionUrl documentation downloadUrl "
    "embedUrl hasMap image installUrl isBasedOn isPartOf license logo mainEntityOfPage publishingPrinciples "
    "relatedLink sameAs screenshot significantLink thumbnailUrl url usageInfo"
)
_WITH_DATES = (
    "birthDate dateCreated dateIssued dateModified datePosted datePublished deathDate dissolutionDate endDate "
    "expires foundingDate productionDate purchaseDate releaseDate startDate uploadDate validFrom validThrough"
)

CONTEXT: dict[str, Any] = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "id": "@id",
    "type": "@type",
    **{term: {"@type": "@id"} for term in _WITH_IRIS.split()},
    **{term: {"@type": "schema:Date"} for term in _WITH_DATES.split()},
}
