"""The first stage of a job: from a URI to the description of the entity that it stands for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from api_client.entities import Fetched, RemoteSource
from api_client.errors import FetchError, NeverWorks, NotFound
from api_client.iris import is_valid
from models.graph.description import sort_links, truncate_incoming
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from workers.sources.graph import Graph, Stored

MAX_REDIRECTS = 10
Outcome = Stored | FetchError
Reader = Callable[[Collection[str]], Mapping[str, Outcome]]


def resolve(graph: Graph, wanted: Mapping[int, str], read: Reader) -> dict[int, Outcome]:
    """Follow the graph's own redirects. An entry that `read` did not get to is left out."""
    outcomes: dict[int, Outcome] = {}
    trails = {number: [iri] for number, iri in wanted.items()}
    while trails:
        found = read(dict.fromkeys(trail[-1] for trail in trails.values()))
        unresolved, trails = trails, {}
        for number, trail in unresolved.items():
            outcome = found.get(trail[-1])
            target = isinstance(outcome, Stored) and graph.profile.vocabulary.redirect(
                outcome.description.iri, outcome.description.outgoing
            )
            if not target:
                if outcome is not None:
                    outcomes[number] = outcome
            elif target in trail or len(trail) > MAX_REDIRECTS:
                outcomes[number] = NeverWorks("redirect_loop", f"redirect loop: {' -> '.join([*trail, target])}")
            else:
                trails[number] = [*trail, target]
    return outcomes


def read_stored(
    graph: Graph, iris: Collection[str], fetched: Sequence[tuple[int, Fetched]] | None = None
) -> dict[str, Outcome]:
    """What the database holds under each IRI, or else under another spelling of it."""
    found = graph.describe(list(map(key_of, iris)), fetched=fetched)
    spellings = graph.spellings([iri for iri in iris if iri not in found or not found[iri].description.outgoing])
    if spellings:
        found = graph.describe(list(map(key_of, spellings.values()))) | found
    gone = graph.gone([each.key for each in found.values()])
    outcomes: dict[str, Outcome] = {}
    for iri in iris:
        respelled = found.get(spellings.get(iri, ""))
        stored = respelled if respelled and (respelled.description.outgoing or iri not in found) else found.get(iri)
        if stored is None or not (stored.description.outgoing or _is_linked_to(graph, stored)):
            outcomes[iri] = NotFound("the source has no triples about it")
        elif stored.description.iri in gone:
            outcomes[iri] = NotFound(f"{stored.description.iri} was deleted or forgotten; submit it by that name")
        else:
            outcomes[iri] = stored
    return outcomes


def _is_linked_to(graph: Graph, stored: Stored) -> bool:
    """Being the target of a redirect does not make a thing exist."""
    return any(graph.profile.vocabulary.role(each) is not Role.REDIRECT for each in stored.description.incoming)


@dataclass
class Harvest:
    """Asks the remote sources, and keeps what they said until it can be stored."""

    graph: Graph
    remotes: Mapping[int, RemoteSource]
    fetched: dict[tuple[int, int], Fetched] = field(default_factory=dict)
    """By key and source."""
    missing: dict[int, list[int]] = field(default_factory=dict)
    """For each source, the keys that it no longer has."""

    def read(self, iris: Collection[str]) -> dict[str, Outcome]:
        names = {iri: iri for iri in iris}
        outcomes: dict[str, Outcome] = {}
        absent: dict[str, NotFound] = {}
        answers: list[tuple[int, Fetched]] = []
        for source_id, source in self.remotes.items():
            said = source.describe(list(dict.fromkeys(names.values())))
            for iri, name in list(names.items()):
                answer = said.get(name)
                if isinstance(answer, Fetched) and is_valid(answer.iri):
                    names[iri] = answer.iri
                    answers.append((source_id, answer))
                elif isinstance(answer, NotFound):
                    absent[iri] = answer
                    self.missing.setdefault(source_id, []).append(key_of(name))
                else:
                    del names[iri]
                    if isinstance(answer, FetchError):
                        outcomes[iri] = answer
        self._keep(answers)
        found = read_stored(self.graph, dict.fromkeys(names.values()), answers)
        for iri, name in names.items():
            outcome = found[name]
            outcomes[iri] = absent.get(iri, outcome) if isinstance(outcome, NotFound) else outcome
        return outcomes

    def _keep(self, answers: Iterable[tuple[int, Fetched]]) -> None:
        for source_id, each in answers:
            key = key_of(each.iri)
            if each.incoming is None:  # it timed out, and what was known before is better than nothing
                earlier = self.graph.describe([key]).get(each.iri)
                each.incoming = earlier.description.incoming if earlier else {}
            each.outgoing, each.incoming = sort_links(each.outgoing), sort_links(each.incoming)
            each.truncated |= truncate_incoming(each.incoming)
            self.fetched[key, source_id] = each
