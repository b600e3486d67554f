"""The triples of entities, with those of the blank nodes that they lead to."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from api_client import blank_nodes
from api_client.blank_nodes import REST, Closure, blank_objects, is_blank
from api_client.entities import Document, Links
from api_client.errors import FetchError, NeverWorks
from api_client.sparql.batching import Batcher
from api_client.sparql.endpoint import Capped, Endpoint, Row

MAX_BLANK_ROWS = 100_000


def select_outgoing(endpoint: Endpoint, batch: Sequence[str], condition: str = "") -> Document:
    """The triples of these subjects that meet a FILTER on `?p` and `?o`."""
    pattern = f"{endpoint.values('?s', batch)} ?s ?p ?o {condition}"
    return _by_subject(endpoint.select_all("?s ?p ?o", pattern, may_page=len(batch) == 1))


class OutgoingFetcher:
    """Fetches all of an entity's own triples, and its blank nodes within the bounds of `blank_nodes`.

    A blank node cannot be named in a query, and its label holds for one answer only. So each query
    for blank nodes starts from the entities again, and goes one level deeper than the one before.
    """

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
        for iri, found in self._follow_blank_nodes(unfinished).items():
            outcomes[iri] = found if isinstance(found, FetchError) else blank_nodes.relabel(iri, found)
        return outcomes

    def _follow_blank_nodes(self, unfinished: dict[str, Closure]) -> dict[str, Closure | FetchError]:
        outcomes: dict[str, Closure | FetchError] = dict(unfinished)
        depth, with_lists = 1, False
        while unfinished and depth <= blank_nodes.MAX_DEPTH:
            answers = self._blank.run(list(unfinished), partial(self._select_levels, depth, with_lists))
            deeper: dict[str, Closure] = {}
            for iri, document in answers.items():
                if not isinstance(document, FetchError):
                    outgoing = _replace_blank_objects(unfinished[iri].outgoing, document.get(iri, {}))
                    outcomes[iri] = deeper[iri] = blank_nodes.closure(outgoing, document, depth)
                elif not _is_too_much(document):
                    outcomes[iri] = document
            # Property paths are slow on some servers, so they are used only once a list has shown up.
            if not with_lists and any(map(_has_list, deeper.values())):
                with_lists = True
                unfinished = {iri: found for iri, found in deeper.items() if found.goes_deeper or _has_list(found)}
                outcomes |= {iri: found._replace(goes_deeper=True) for iri, found in unfinished.items()}
            else:
                depth += 1
                unfinished = {iri: found for iri, found in deeper.items() if found.goes_deeper}
        return outcomes

    def _select_levels(self, depth: int, with_lists: bool, batch: Sequence[str]) -> dict[str, Document]:
        """One answer with the blank nodes of all these entities, under each of their IRIs."""
        branches = [f"{self._endpoint.values('?s', batch)} ?s ?p ?o FILTER(isBlank(?o))"]
        for level in range(1, depth + 1):
            branches.append(f"{self._endpoint.values('?entity', batch)} {_path(level, with_lists)} ?s ?p ?o")
        union = " UNION ".join(f"{{ {branch} }}" for branch in branches)
        rows = self._endpoint.select_whole("?s ?p ?o", f"SELECT ?s ?p ?o WHERE {{ {union} }} LIMIT {MAX_BLANK_ROWS}")
        if len(rows) == MAX_BLANK_ROWS:
            raise Capped(self._endpoint.host, MAX_BLANK_ROWS)
        return dict.fromkeys(batch, _by_subject(rows))


def _path(length: int, with_lists: bool) -> str:
    """A pattern that leads from `?entity` through blank nodes to `?s`, which is the `length`th."""
    nodes = ["?entity", *(f"?node{number}" for number in range(1, length)), "?s"]
    steps = []
    for number, (start, end) in enumerate(pairwise(nodes)):
        link, head = f"?link{number}", f"?head{number}"
        if with_lists:
            steps.append(f"{start} {link} {head} FILTER(isBlank({head}) && {link} != <{REST}>)")
            steps.append(f"{head} <{REST}>* {end} FILTER(isBlank({end}))")
        else:
            steps.append(f"{start} {link} {end} FILTER(isBlank({end}))")
    return " ".join(steps)


def _has_list(found: Closure) -> bool:
    return any(is_blank(cell) for links in found.blank_nodes.values() for cell in links.get(REST, ()))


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
