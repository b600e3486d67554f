"""The vocabulary profile: which predicates mean label, type, category and so on."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

from models.graph.description import Links
from models.graph.terms import is_iri, local_name, parse_literal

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


class Role(StrEnum):
    LABEL = "label"
    ALIAS = "alias"
    ABSTRACT = "abstract"
    TYPE = "type"
    SUPERCLASS = "superclass"
    CATEGORY = "category"
    REDIRECT = "redirect"
    DISAMBIGUATION = "disambiguation"
    COORDINATES = "coordinates"
    POPULARITY = "popularity"
    BOOKKEEPING = "bookkeeping"
    HIGHLIGHT = "highlight"
    """A fact that says what something is known as or for."""
    FACT = "fact"


# Within a role, earlier predicates are preferred.
_BUILT_IN = {
    Role.LABEL: "rdfs:label skos:prefLabel schema:name foaf:name dct:title dc:title",
    Role.ALIAS: "skos:altLabel skos:hiddenLabel schema:alternateName dbo:alias foaf:nick dct:alternative "
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym",
    Role.ABSTRACT: "dbo:abstract rdfs:comment schema:abstract schema:description dbo:description "
    "dct:abstract dct:description dc:description skos:definition skos:scopeNote",
    Role.TYPE: "rdf:type wdt:P31",
    Role.SUPERCLASS: "rdfs:subClassOf wdt:P279",
    Role.CATEGORY: "dct:subject dc:subject skos:subject schema:category",
    Role.REDIRECT: "dbo:wikiPageRedirects",
    Role.DISAMBIGUATION: "dbo:wikiPageDisambiguates",
    Role.COORDINATES: "georss:point wdt:P625 geo:lat geo:long schema:latitude schema:longitude",
    Role.POPULARITY: "dbo:wikiPageInLinkCount wikibase:sitelinks dbo:populationTotal wdt:P1082",
    Role.HIGHLIGHT: "wdt:P106 wdt:P800 dbo:occupation dbo:profession dbo:knownFor dbo:notableWork "
    "schema:jobTitle schema:hasOccupation",
    Role.BOOKKEEPING: "owl:sameAs schema:sameAs skos:exactMatch rdfs:isDefinedBy rdfs:seeAlso "
    "prov:wasDerivedFrom foaf:isPrimaryTopicOf foaf:primaryTopic schema:mainEntityOfPage schema:version "
    "schema:dateModified dct:modified void:inDataset rdf:subject rdf:predicate rdf:object "
    "owl:annotatedSource owl:annotatedTarget owl:versionInfo",
}
_BY_NAME = dict.fromkeys(("abstract", "description", "summary"), Role.ABSTRACT)
"""What these mean in any vocabulary."""
_BOOKKEEPING = re.compile(
    r"dbpedia\.org/(ontology|property)/wikiPage|^http://wikiba\.se/|wikidata\.org/prop/(?!direct/)"
    r"|[/#](externalLink|internalLink|wikiLink|relatedPage|sameAs)$"
)
_NOT_ENTITY_CLASSES = (
    "rdfs:Class rdfs:Datatype rdf:Property rdf:Statement owl:Class owl:Ontology owl:ObjectProperty "
    "owl:DatatypeProperty owl:AnnotationProperty owl:FunctionalProperty owl:TransitiveProperty "
    "owl:SymmetricProperty owl:InverseFunctionalProperty owl:Restriction owl:Axiom wikibase:Property "
    "wikibase:Statement wikibase:Reference wikibase:Dump"
)
_NOT_ENTITY_PREDICATES = (
    "rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range owl:equivalentClass owl:equivalentProperty "
    "owl:inverseOf wikibase:directClaim wikibase:rank"
)
_WIKIDATA_PLUMBING = re.compile(
    r"https?://www\.wikidata\.org/(entity/(statement/|P\d)|reference/|value/|prop/|wiki/Special:EntityData/)"
)
_NOISE = (
    "_:",
    PREFIXES["wikibase"],
    *(f"http://www.wikidata.org/{each}/" for each in ("entity/statement", "reference", "value")),
)
_WIKI_PAGE = re.compile(r"https?://[\w.-]+\.wik[a-z]+\.org/wiki/(?!Special:FilePath/)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?,-?\d")  # as in a `geo:` URI
_SAME_AS = PREFIXES["owl"] + "sameAs"
_RDF_TYPE = PREFIXES["rdf"] + "type"


def expand(name: str) -> str:
    """The IRI for `name`, which may use a built-in prefix."""
    prefix, _, rest = name.strip().strip("<>").partition(":")
    return PREFIXES[prefix] + rest if prefix in PREFIXES and not _NUMBER.match(rest) else name.strip().strip("<>")


def _expand_all(names: Sequence[str]) -> list[str]:
    expanded = [expand(name) for name in names]
    return expanded + [iri.replace("http:", "https:") for iri in expanded if iri.startswith(PREFIXES["schema"])]


class Vocabulary:
    """The built-in profile, with the user's predicates ahead of it."""

    def __init__(self, extra: Mapping[Role, Sequence[str]] | None = None) -> None:
        self._roles: dict[str, Role] = {}
        built_in = {role: names.split() for role, names in _BUILT_IN.items()}
        for profile in (extra or {}, built_in):
            for role, names in profile.items():
                for predicate in _expand_all(names):
                    self._roles.setdefault(predicate, role)
        self._known: dict[str, Role] = {}
        self.predicates = {role: [predicate for predicate, its in self._roles.items() if its == role] for role in Role}
        self.node_roles = {
            predicate: role
            for predicate, role in self._roles.items()
            if role in (Role.LABEL, Role.TYPE, Role.SUPERCLASS, Role.CATEGORY)
        }
        """The predicates that a neighbour is looked up for."""
        self._schema_classes = frozenset(_expand_all(_NOT_ENTITY_CLASSES.split()))
        self._schema_predicates = frozenset(_expand_all(_NOT_ENTITY_PREDICATES.split()))

    def role(self, predicate: str) -> Role:
        if predicate not in self._known:
            guess = (
                Role.BOOKKEEPING if _BOOKKEEPING.search(predicate) else _BY_NAME.get(local_name(predicate), Role.FACT)
            )
            self._known[predicate] = self._roles.get(predicate, guess)
        return self._known[predicate]

    def is_bookkeeping(self, predicate: str) -> bool:
        role = self.role(predicate)
        return role in (Role.BOOKKEEPING, Role.REDIRECT, Role.DISAMBIGUATION) or (
            role == Role.POPULARITY and _BOOKKEEPING.search(predicate) is not None
        )

    def redirect(self, iri: str, outgoing: Links) -> str | None:
        """Where `iri` has moved to, if it has."""
        for predicate in self.predicates[Role.REDIRECT]:
            if predicate in outgoing and is_iri(target := outgoing[predicate][0]):
                return target
        # A merged Wikidata item keeps nothing but a link to the item that took it in.
        if _SAME_AS in outgoing and all(map(self.is_bookkeeping, outgoing)):
            namespace = iri[: iri.rfind("/") + 1]
            targets = (other for other in outgoing[_SAME_AS] if other.startswith(namespace) and other != iri)
            return next(targets, None) if namespace else None
        return None

    def disambiguation_targets(self, outgoing: Links) -> list[str]:
        """What a disambiguation page lists."""
        return [
            term for each in self.predicates[Role.DISAMBIGUATION] for term in outgoing.get(each, ()) if is_iri(term)
        ]

    def is_entity(self, iri: str, outgoing: Links) -> bool:
        """Whether this is an IRI subject that is no class, property, ontology, redirect or statement."""
        return bool(
            outgoing
            and is_iri(iri)
            and self._schema_predicates.isdisjoint(outgoing)
            and self._schema_classes.isdisjoint(outgoing.get(_RDF_TYPE, ()))
            and not _WIKIDATA_PLUMBING.match(iri)
            and not self.redirect(iri, outgoing)
        )


def is_noise(term: str) -> bool:
    """Whether a value tells a reader nothing: a blank node, an unknown value, a wiki's page or plumbing."""
    return (
        term.startswith(_NOISE) or "/.well-known/genid/" in term or ("/wiki/" in term and bool(_WIKI_PAGE.match(term)))
    )


def label_holder(predicate: str) -> str:
    """The node that carries a predicate's label. Wikibase keeps it on the property's entity."""
    return predicate.replace("/prop/direct/P", "/entity/P")


def revision_of(outgoing: Links) -> int | None:
    """The wiki revision that a description says it was made from."""
    for predicate in (PREFIXES["schema"] + "version", PREFIXES["dbo"] + "wikiPageRevisionID"):
        texts = (parse_literal(term).text for term in outgoing.get(predicate, ()) if term[0] == '"')
        if numbers := [int(text) for text in texts if text.isdecimal() and len(text) < 19]:
            return max(numbers)
    return None
