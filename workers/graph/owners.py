"""Following links through the helper nodes of stored files, to the entities whose facts pass through them."""

from collections.abc import Collection

from models.graph.description import Links
from models.graph.records import MAX_DEPTH, MAX_LIST_ITEMS
from models.graph.vocabulary import Role, Vocabulary
from workers.batching import in_batches
from workers.db.transaction import Transaction
from workers.graph.store import parts

_READ_AT_A_TIME = 2000


class HelperWalk:
    """Walks one graph's files. It gives up, with a partial answer, once it has reached `limit` nodes."""

    def __init__(self, transaction: Transaction, graph: str, vocabulary: Vocabulary, limit: int) -> None:
        self._transaction = transaction
        self._graph = graph
        self._vocabulary = vocabulary
        self._limit = limit

    def helpers_among(self, nodes: Collection[str]) -> set[str]:
        """Return those of these nodes that are folded into the records which link to them."""
        return {
            node
            for batch in in_batches(nodes, _READ_AT_A_TIME)
            for node, links in parts.read_outgoing(self._transaction, batch, self._graph).items()
            if self._vocabulary.is_folded(node, links)
        }

    def above(self, nodes: Collection[str]) -> dict[str, set[str]]:
        """Return the nodes that link to these, directly or through helpers, each with the predicates it does so by."""
        return self._walk(nodes, upwards=True)

    def below(self, nodes: Collection[str]) -> set[str]:
        """Return the nodes that these link to, directly or through helpers."""
        return set(self._walk(nodes, upwards=False))

    def _walk(self, level: Collection[str], upwards: bool) -> dict[str, set[str]]:
        read = parts.read_incoming if upwards else parts.read_outgoing
        reached: dict[str, set[str]] = {}
        for _ in range(MAX_DEPTH + MAX_LIST_ITEMS + 1):
            new: list[str] = []
            for batch in in_batches(level, _READ_AT_A_TIME):
                for links in read(self._transaction, batch, self._graph).values():
                    new += self._note(links, reached)
                if len(reached) >= self._limit:
                    return reached
            level = self.helpers_among(new)
            if not level:
                break
        return reached

    def _note(self, links: Links, reached: dict[str, set[str]]) -> list[str]:
        """Add the far ends of `links` to `reached`, and return the new ones that may be helpers."""
        new = []
        for predicate, terms in links.items():
            is_class = self._vocabulary.role(predicate) is Role.TYPE
            for term in terms:
                if term[0] != '"':
                    if term not in reached and not is_class:
                        new.append(term)
                    reached.setdefault(term, set()).add(predicate)
        return new
