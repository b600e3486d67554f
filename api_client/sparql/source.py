"""Descriptions of entities from a SPARQL endpoint, a batch of entities a query."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from api_client import iris
from api_client.blank_nodes import Closure
from api_client.entities import Document, Fetched, Links
from api_client.errors import FetchError, HostUnavailable, NotFound, TryLater
from api_client.rdf import literal
from api_client.sparql.batching import Batcher
from api_client.sparql.endpoint import Endpoint, iri_list
from api_client.sparql.incoming import Incoming, IncomingFetcher
from api_client.sparql.outgoing import OutgoingFetcher, select_outgoing

FEW_LANGUAGES = 10
"""A graph with no more than this gives all its labels, so that a reader can change language with no further fetch."""
LANGUAGE_SAMPLE = 200


class SparqlSource:
    """A source that gives outgoing triples whole, and at most `incoming_cap` incoming ones for each predicate.

    With `prefix`, only entities that start with it are asked about, and only helper nodes of its host.
    """

    def __init__(self, endpoint: Endpoint, incoming_cap: int, prefix: str = "") -> None:
        self.omits_languages = False
        self._languages: Collection[str] = ()
        self._look_ups = 0
        self._endpoint = endpoint
        self._prefix = prefix
        self._outgoing = OutgoingFetcher(endpoint)
        self._incoming = IncomingFetcher(endpoint, incoming_cap)
        self._neighbours = Batcher(endpoint)

    def use_languages(self, languages: Collection[str]) -> None:
        """If the graph has many languages, look up a neighbour's texts in others only if it has none in these."""
        self._languages = languages

    def describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI. One that has no triples is tried in its other percent-encodings."""
        found = self._describe(wanted)
        spellings = {iri: iris.other_spellings(iri) for iri in wanted if not _is_settled(found.get(iri))}
        respelled = self._describe(dict.fromkeys(other for others in spellings.values() for other in others))
        for iri, others in spellings.items():
            outcomes = [outcome for outcome in (found.get(iri), *map(respelled.get, others)) if outcome]
            outcomes.append(NotFound(f"{self._endpoint.host} has no triples about it", self._endpoint.host))
            # Triples of its own under any spelling, or a failure, count for more than a stray link to one.
            found[iri] = next(filter(_is_settled, outcomes[:-1]), outcomes[0])
        return found

    def describe_nodes(self, wanted: Sequence[str]) -> Document:
        """The outgoing triples of these nodes and of their blank nodes. Raises TryLater."""
        document: Document = {iri: {} for iri in wanted}
        # Wikidata's items are under /entity/, and the values of their statements under /value/.
        site = "/".join(self._prefix.split("/")[:3])
        for iri, found in self._outgoing.fetch(_askable(wanted, site and f"{site}/")).items():
            if isinstance(found, TryLater):
                raise found
            if isinstance(found, Closure):
                document |= {iri: found.outgoing, **found.blank_nodes}
        return document

    def look_up(self, wanted: Sequence[str], predicates: Collection[str]) -> Document:
        """The outgoing triples with these predicates. Raises TryLater."""
        among = f"FILTER(?p IN ({iri_list(sorted(predicates), ', ')}))"
        if self._languages and not self.omits_languages:
            self.omits_languages = self._has_many_languages(wanted, among)
        if not (self._languages and self.omits_languages):
            return self._select(wanted, among)
        matches = " || ".join(f"LANGMATCHES(LANG(?o), {literal(tag)})" for tag in sorted(self._languages))
        found = self._select(wanted, f'{among} FILTER(!isLiteral(?o) || LANG(?o) = "" || {matches})')
        unlabelled = [iri for iri, links in found.items() if not _has_literal(links)]
        return found | self._select(unlabelled, among)

    def _has_many_languages(self, wanted: Sequence[str], condition: str) -> bool:
        """Count the languages of a sample, at the 1st, 2nd, 4th, 8th look-up and so on."""
        sample = _askable(wanted, self._prefix)[:LANGUAGE_SAMPLE]
        self._look_ups += bool(sample)
        if not sample or self._look_ups.bit_count() > 1:
            return False
        texts = f"{self._endpoint.values('?s', sample)} ?s ?p ?o {condition} FILTER(isLiteral(?o))"
        try:
            rows = self._endpoint.select(f"SELECT DISTINCT (LANG(?o) AS ?language) WHERE {{ {texts} }}")
        except HostUnavailable:
            raise
        except FetchError:  # the look-up itself copes with a server that fails
            return False
        return len(rows) > FEW_LANGUAGES

    def _select(self, wanted: Sequence[str], condition: str) -> Document:
        document: Document = {iri: {} for iri in wanted}
        query = partial(select_outgoing, self._endpoint, condition=condition)
        for iri, links in self._neighbours.run(_askable(wanted, self._prefix), query).items():
            if isinstance(links, TryLater):
                raise links
            if not isinstance(links, FetchError):
                document[iri] = links
        return document

    def _describe(self, wanted: Iterable[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI that the endpoint has any triple about."""
        entities = [iri for iri in wanted if iri.startswith(self._prefix)]
        try:
            outgoing = self._outgoing.fetch(entities)
            incoming = self._incoming.fetch([iri for iri in entities if not isinstance(outgoing.get(iri), FetchError)])
        except FetchError as error:
            return dict.fromkeys(entities, error)
        outcomes: dict[str, Fetched | FetchError] = {}
        for iri in entities:
            own, linked = outgoing.get(iri, Closure({}, {})), incoming.get(iri, Incoming({}))
            if isinstance(own, FetchError):
                outcomes[iri] = own
            elif isinstance(linked, FetchError):
                outcomes[iri] = linked
            elif own.outgoing or linked.links:
                truncated = linked.truncated or own.is_cut
                outcomes[iri] = Fetched(iri, own.outgoing, linked.links, truncated, helpers=own.blank_nodes)
            elif linked.links is None:
                host = self._endpoint.host
                outcomes[iri] = TryLater("timeout", f"{host} cannot tell in time whether anything links to it", host)
        return outcomes


def _askable(wanted: Iterable[str], prefix: str) -> list[str]:
    return [iri for iri in wanted if iri.startswith(prefix) and iris.is_valid(iri)]


def _is_settled(outcome: Fetched | FetchError | None) -> bool:
    """Whether to try no other spelling: there are triples of its own, or a failure hides whether there are."""
    return isinstance(outcome, FetchError) or bool(outcome and outcome.outgoing)


def _has_literal(links: Links) -> bool:
    return any(term.startswith('"') for terms in links.values() for term in terms)
