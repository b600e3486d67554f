"""The first stage of a job: from a URI to the description of the entity that it stands for."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from api_client.entities import Fetched, RemoteSource
from api_client.errors import FetchError, NeverWorks, NotFound
from api_client.iris import is_valid
from models.graph.description import sort_links, truncate_incoming
from models.graph.terms import key_of
from models.graph.vocabulary import Role
from workers.enrichment.neighbours import Answer, fetch_surroundings
from workers.graph.reading import Answers, Graph, StoredNode
from workers.graph.store.fetched import StoredDescription

MAX_REDIRECTS = 10
Outcome = StoredNode | FetchError
Reader = Callable[[Collection[str]], Mapping[str, Outcome]]
"""Gives the outcome for each IRI. One that is left out was not tried."""


def resolve(graph: Graph, wanted: Mapping[int, str], read: Reader) -> dict[int, Outcome]:
    """Read the IRIs of jobs, given by id, and follow the graph's own redirects."""
    outcomes: dict[int, Outcome] = {}
    trails = {job_id: [iri] for job_id, iri in wanted.items()}
    while trails:
        found = read(dict.fromkeys(trail[-1] for trail in trails.values()))
        unresolved, trails = trails, {}
        for job_id, trail in unresolved.items():
            outcome = found.get(trail[-1])
            if outcome is None:
                continue
            target = None
            if isinstance(outcome, StoredNode):
                target = graph.profile.vocabulary.redirect(outcome.description.iri, outcome.description.outgoing)
            if target is None:
                outcomes[job_id] = outcome
            elif target in trail or len(trail) > MAX_REDIRECTS:
                outcomes[job_id] = NeverWorks("redirect_loop", f"redirect loop: {' -> '.join([*trail, target])}")
            else:
                trails[job_id] = [*trail, target]
    return outcomes


def read_stored(graph: Graph, iris: Collection[str], answers: Answers | None = None) -> dict[str, Outcome]:
    """Return what the database holds under each IRI, or else under another spelling of it."""
    found = graph.read(list(map(key_of, iris)), answers=answers)
    spellings = graph.spellings([iri for iri in iris if iri not in found or not found[iri].description.outgoing])
    if spellings:
        found = graph.read(list(map(key_of, spellings.values()))) | found
    gone = graph.tombstones([node.key for node in found.values()])
    outcomes: dict[str, Outcome] = {}
    for iri in iris:
        node, respelled = found.get(iri), found.get(spellings.get(iri, ""))
        if respelled and (respelled.description.outgoing or node is None):
            node = respelled
        if node is None or not (node.description.outgoing or _is_linked_to(graph, node)):
            outcomes[iri] = NotFound("the source has no triples about it")
        elif node.description.iri in gone:
            outcomes[iri] = NotFound(f"{node.description.iri} was deleted or forgotten; submit it by that name")
        else:
            outcomes[iri] = node
    return outcomes


def _is_linked_to(graph: Graph, node: StoredNode) -> bool:
    """Being the target of a redirect does not make a thing exist."""
    role = graph.profile.vocabulary.role
    return any(role(predicate) is not Role.REDIRECT for predicate in node.description.incoming)


@dataclass
class FetchBuffer:
    """Asks the remote sources, and keeps what they said until it can be stored."""

    graph: Graph
    remotes: Mapping[int, RemoteSource]
    fetched: dict[tuple[int, int], StoredDescription] = field(default_factory=dict)
    """The answers, by the entity's key and the source's id."""
    missing: dict[int, set[str]] = field(default_factory=dict)
    """For each source, the IRIs that it does not have."""

    def read(self, iris: Collection[str]) -> dict[str, Outcome]:
        """Fetch these IRIs from every source, and join the answers with what the files say."""
        spelled = {iri: iri for iri in iris}
        outcomes: dict[str, Outcome] = {}
        absences: dict[str, NotFound] = {}
        answers: list[Answer] = []
        for source_id, source in self.remotes.items():
            said = source.describe(list(dict.fromkeys(spelled.values())))
            for iri, spelling in list(spelled.items()):
                answer = said.get(spelling)
                if isinstance(answer, Fetched) and is_valid(answer.iri):
                    spelled[iri] = answer.iri
                    answers.append((source_id, answer))
                elif isinstance(answer, NotFound):
                    absences[iri] = answer
                    self.missing.setdefault(source_id, set()).add(spelling)
                else:
                    del spelled[iri]
                    if isinstance(answer, FetchError):
                        outcomes[iri] = answer
        descriptions, failures = self._complete(answers)
        found = read_stored(self.graph, dict.fromkeys(spelled.values()), descriptions)
        for iri, spelling in spelled.items():
            outcome = failures.get(spelling) or found[spelling]
            outcomes[iri] = absences.get(iri, outcome) if isinstance(outcome, NotFound) else outcome
        return outcomes

    def _complete(self, answers: Sequence[Answer]) -> tuple[list[StoredDescription], dict[str, FetchError]]:
        """Fetch the helper nodes and neighbours of these answers, and keep all. Also returns for which that failed."""
        for _, answer in answers:
            if answer.incoming is None:  # it timed out, and what was known before is better than nothing
                earlier = self.graph.read([key_of(answer.iri)]).get(answer.iri)
                answer.incoming = earlier.description.incoming if earlier else {}
            answer.outgoing, answer.incoming = sort_links(answer.outgoing), sort_links(answer.incoming)
            answer.truncated |= truncate_incoming(answer.incoming)
        helpers, failures = fetch_surroundings(self.graph, self.remotes, answers)
        descriptions = [
            StoredDescription(
                answer.iri,
                source_id,
                answer.outgoing,
                answer.incoming or {},
                answer.truncated,
                fetched_at=0.0,  # the time is taken when it is read
                helpers=helpers.get((source_id, answer.iri)),
            )
            for source_id, answer in answers
        ]
        self.fetched |= {(key_of(found.iri), found.source_id): found for found in descriptions}
        return descriptions, failures
