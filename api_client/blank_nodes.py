"""The blank nodes that belong to a description, within bounds and under stable labels."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from api_client.entities import Document, Links

MAX_DEPTH = 4
"""How many blank nodes in a row are followed. The cells of a list count as one."""
MAX_NODES = 2000
"""How many blank nodes one description may have. A level that would pass this is left out whole."""
MAX_HASHES = 100_000
"""A bound on the work of labelling. Only a long list of equal values comes near it."""
REST = "http://www.w3.org/1999/02/22-rdf-syntax-ns#rest"


class Closure(NamedTuple):
    """A node's own triples, and those of the blank nodes that they lead to."""

    outgoing: Links
    blank_nodes: Document
    goes_deeper: bool = False
    """Whether there are blank nodes beyond the depth that was asked for."""
    is_too_wide: bool = False

    @property
    def is_cut(self) -> bool:
        """Whether any blank nodes were left out."""
        return self.goes_deeper or self.is_too_wide


def is_blank(term: str) -> bool:
    """Whether `term` is a blank node."""
    return term.startswith("_:")


def blank_objects(links: Links) -> set[str]:
    """The blank nodes that `links` leads to."""
    return {term for terms in links.values() for term in terms if term.startswith("_:")}


def closure(outgoing: Links, document: Document, depth: int = MAX_DEPTH) -> Closure:
    """Follow the blank nodes of `outgoing` through `document`, a level at a time."""
    reached: Document = {}
    level = blank_objects(outgoing)
    for _ in range(depth):
        level = _with_list_cells(level, document) - reached.keys()
        if len(reached) + len(level) > MAX_NODES:
            return Closure(outgoing, reached, is_too_wide=True)
        reached.update({node: document.get(node, {}) for node in level})
        level = {child for node in level for child in blank_objects(reached[node])} - reached.keys()
    return Closure(outgoing, reached, goes_deeper=bool(level))


def _with_list_cells(nodes: set[str], document: Document) -> set[str]:
    found, unvisited = set(nodes), list(nodes)
    while unvisited and len(found) <= MAX_NODES:
        for cell in document.get(unvisited.pop(), {}).get(REST, ()):
            if is_blank(cell) and cell not in found:
                found.add(cell)
                unvisited.append(cell)
    return found


def relabel(owner: str, found: Closure) -> Closure:
    """Label the blank nodes by their owner and their content.

    A server's labels hold for one answer only. These stay the same from one fetch to the next, and
    all change when any of the nodes does. Nodes that say exactly the same become one.
    """
    hashes = _content_hashes(found.blank_nodes)
    scope = _hash([owner, *sorted(set(hashes.values()))])

    def label(term: str) -> str:
        return f"_:{scope}{hashes.get(term, '')}" if is_blank(term) else term

    def relabelled(links: Links) -> Links:
        return {predicate: sorted(set(map(label, terms))) for predicate, terms in sorted(links.items())}

    blank_nodes = {label(node): relabelled(links) for node, links in found.blank_nodes.items() if links}
    return found._replace(outgoing=relabelled(found.outgoing), blank_nodes=blank_nodes)


def _content_hashes(nodes: Document) -> dict[str, str]:
    """Hash each node's triples with its children's hashes, again and again until that tells no more apart."""
    hashes = dict.fromkeys(nodes, "")
    for _ in range(MAX_HASHES // (len(nodes) + 1)):
        distinct_before = len(set(hashes.values()))
        hashes = {node: _hash([hashes[node], *_lines(links, hashes)]) for node, links in nodes.items()}
        if len(set(hashes.values())) == distinct_before:
            break
    return hashes


def _lines(links: Links, hashes: dict[str, str]) -> list[str]:
    lines = {
        f"{predicate} {'_:' + hashes.get(term, 'left out') if is_blank(term) else term}"
        for predicate, terms in links.items()
        for term in terms
    }
    return sorted(lines)


def _hash(lines: Iterable[str]) -> str:
    return blake2b("\n".join(lines).encode(), digest_size=8).hexdigest()
