"""One graph that is served in two parts, as Wikidata's is: scholarly articles have an endpoint of their own."""

from collections.abc import Callable, Collection, Sequence

from api_client.entities import Document, Fetched
from api_client.errors import FetchError, NotFound
from api_client.sparql.source import SparqlSource


class SplitGraphSource:
    """A source whose subjects each have their triples at one of two endpoints. `rest` gets what `main` lacks."""

    def __init__(self, main: SparqlSource, rest: SparqlSource) -> None:
        self._main = main
        self._rest = rest

    @property
    def omits_languages(self) -> bool:
        return self._main.omits_languages or self._rest.omits_languages

    def use_languages(self, languages: Collection[str]) -> None:
        self._main.use_languages(languages)
        self._rest.use_languages(languages)

    def describe(self, wanted: Sequence[str]) -> dict[str, Fetched | FetchError]:
        """The outcome for each IRI. Nothing counts as missing while either endpoint cannot be asked."""
        found = self._main.describe(wanted)
        elsewhere = self._rest.describe([iri for iri in wanted if _is_missing(found[iri])])
        return found | {iri: outcome for iri, outcome in elsewhere.items() if not _is_missing(outcome)}

    def describe_nodes(self, wanted: Sequence[str]) -> Document:
        return self._from_either(wanted, lambda source, iris: source.describe_nodes(iris))

    def look_up(self, wanted: Sequence[str], predicates: Collection[str]) -> Document:
        return self._from_either(wanted, lambda source, iris: source.look_up(iris, predicates))

    def _from_either(self, wanted: Sequence[str], ask: Callable[[SparqlSource, Sequence[str]], Document]) -> Document:
        found = ask(self._main, wanted)
        return found | ask(self._rest, [iri for iri in wanted if not found[iri]])


def _is_missing(outcome: Fetched | FetchError) -> bool:
    return isinstance(outcome, NotFound) or (isinstance(outcome, Fetched) and not outcome.outgoing)
