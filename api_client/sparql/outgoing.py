"""The triples of entities, with those of the blank nodes that they lead to."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from api_client import blank_nodes
from api_client.blank_nodes import REST, Closure, blank_objects, is_blank
from api_client.entities import Document, Links
from api_client.errors import FetchError, NeverWorks
from api_client.sparql.batching import Batcher
from api_client.sparql.endpoint import Capped, Endpoint, Row, server_label

MAX_BLANK_ROWS = 100_000


def select_outgoing(endpoint: Endpoint, batch: Sequence[str], condition: str = "") -> Document:
    """The triples of these subjects that meet a FILTER on `?p` and `?o`."""
    pattern = f"{endpoint.values('?s', batch)} ?s ?p ?o {condition}"
    return _by_subject(endpoint.select_all("?s ?p ?o", pattern, may_page=len(batch) == 1))


class OutgoingFetcher:
    """Fetches all of an entity's own triples, and its blank nodes within the bounds of `blank_nodes`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._own = Batcher(endpoint)
        self._blank = Batcher(endpoint)

    def fetch(self, entities: Sequence[str]) -> dict[str, Closure | FetchError]:
        """The outcome for each entity that is the subject of any triple."""
        outcomes: dict[str, Closure | FetchError] = {}
        unfinished: dict[str, Closure] = {}
        for iri, links in self._own.run(entities, partial(select_outgoing, self._endpoint)).items():
            if isinstance(links, FetchError):
                outcomes[iri] = links
            elif blank_objects(links):
                unfinished[iri] = Closure(links, {}, goes_deeper=True)
            else:
                outcomes[iri] = Closure(links, {})
        follow = self._follow_by_id if self._endpoint.is_virtuoso else self._follow_by_path
        for iri, found in follow(unfinished).items():
            outcomes[iri] = found if isinstance(found, FetchError) else blank_nodes.relabel(iri, found)
        return outcomes

    def _follow_by_id(self, entities: dict[str, Closure]) -> dict[str, Closure | FetchError]:
        """Ask Virtuoso for blank nodes by their `nodeID://` labels, since it takes minutes over paths through lists."""
        document: Document = {}
        while True:
            found = {iri: blank_nodes.closure(own.outgoing, document) for iri, own in entities.items()}
            unread: Document = {
                node: {} for closure in found.values() for node in closure.blank_nodes if node not in document
            }
            if not unread:
                return dict(found)
            document |= unread
            labels = sorted(map(server_label, unread))
            for node, links in self._blank.run(labels, partial(select_outgoing, self._endpoint)).items():
                if isinstance(links, FetchError):
                    raise links
                document[node] = links

    def _follow_by_path(self, unfinished: dict[str, Closure]) -> dict[str, Closure | FetchError]:
        """Start each query from the entities again, and go one level deeper than the one before.

        In standard SPARQL a query cannot name a blank node, whose label holds for one answer only.
        """
        outcomes: dict[str, Closure | FetchError] = dict(unfinished)
        # Property paths are slow on some servers, so they are used only at levels where a list has shown up.
        list_levels: list[int] = []
        for depth in range(1, blank_nodes.MAX_DEPTH + 1):
            deeper = self._deepen(unfinished, depth, list_levels)
            with_new_lists = {
                iri: found._replace(goes_deeper=True)
                for iri, found in deeper.items()
                if isinstance(found, Closure) and _list_cells(found) > _list_cells(unfinished[iri])
            }
            if with_new_lists:
                list_levels.append(depth)
                outcomes |= with_new_lists
                deeper = {iri: found for iri, found in deeper.items() if iri not in with_new_lists}
                deeper |= self._deepen(with_new_lists, depth, list_levels)
            outcomes |= deeper
            unfinished = {
                iri: found for iri, found in deeper.items() if isinstance(found, Closure) and found.goes_deeper
            }
        return outcomes

    def _deepen(self, known: dict[str, Closure], depth: int, list_levels: list[int]) -> dict[str, Closure | FetchError]:
        """Fetch these entities' blank nodes down to `depth`. Those for which the server cannot are left out."""
        outcomes: dict[str, Closure | FetchError] = {}
        for iri, document in self._blank.run(list(known), partial(self._select_levels, depth, list_levels)).items():
            if not isinstance(document, FetchError):
                outgoing = _replace_blank_objects(known[iri].outgoing, document.get(iri, {}))
                outcomes[iri] = blank_nodes.closure(outgoing, document, depth)
            elif not _is_too_much(document):
                outcomes[iri] = document
        return outcomes

    def _select_levels(self, depth: int, list_levels: list[int], batch: Sequence[str]) -> dict[str, Document]:
        """One answer with the blank nodes of all these entities, under each of their IRIs."""
        branches = [f"{self._endpoint.values('?s', batch)} ?s ?p ?o FILTER(isBlank(?o))"]
        for level in range(1, depth + 1):
            branches.append(f"{self._endpoint.values('?entity', batch)} {_path(level, list_levels)} ?s ?p ?o")
        union = " UNION ".join(f"{{ {branch} }}" for branch in branches)
        rows = self._endpoint.select_whole("?s ?p ?o", f"SELECT ?s ?p ?o WHERE {{ {union} }} LIMIT {MAX_BLANK_ROWS}")
        if len(rows) == MAX_BLANK_ROWS:
            raise Capped(self._endpoint.host, MAX_BLANK_ROWS)
        return dict.fromkeys(batch, _by_subject(rows))


def _path(length: int, list_levels: list[int]) -> str:
    """A pattern that leads from `?entity` through blank nodes to `?s`, which is the `length`th."""
    nodes = ["?entity", *(f"?node{level}" for level in range(1, length)), "?s"]
    steps = []
    for level, (start, end) in enumerate(pairwise(nodes), 1):
        link, head = f"?link{level}", f"?head{level}"
        if level in list_levels:
            steps.append(f"{start} {link} {head} FILTER(isBlank({head}) && {link} != <{REST}>)")
            steps.append(f"{head} <{REST}>* {end} FILTER(isBlank({end}))")
        else:
            steps.append(f"{start} {link} {end} FILTER(isBlank({end}))")
    return " ".join(steps)


def _list_cells(found: Closure) -> int:
    """How many cells of lists there are, not counting the last of each."""
    return sum(is_blank(cell) for links in found.blank_nodes.values() for cell in links.get(REST, ()))


def _is_too_much(error: FetchError) -> bool:
    """Whether the server cannot give this level at all, so that the entity keeps the levels before it."""
    return isinstance(error, Capped | NeverWorks) or error.cause == "timeout"


def _replace_blank_objects(outgoing: Links, blank: Links) -> Links:
    replaced = {
        predicate: [term for term in terms if not is_blank(term)] + blank.get(predicate, [])
        for predicate, terms in outgoing.items()
    }
    return {predicate: terms for predicate, terms in replaced.items() if terms}


def _by_subject(rows: list[Row]) -> Document:
    document: Document = {}
    for row in rows:
        document.setdefault(row.s.term(), {}).setdefault(row.p.value, []).append(row.o.term())
    return document
