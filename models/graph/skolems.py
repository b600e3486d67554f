"""IRIs for named things that have none, as in most web markup, so that they can be entities."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from hashlib import blake2b

from models.graph import helpers
from models.graph.description import Links
from models.graph.vocabulary import RDF_TYPE, Role, Vocabulary
from models.graph.wording import words_of

PREFIX = "urn:kgbrief:thing:"
MAX_COMPARED_VALUES = 100

Sides = tuple[dict[str, Links], dict[str, Links]]
"""Triples by their subjects and by their objects."""


class Minter:
    """Gives IRIs to the named blank nodes of one document, which may come in several chunks."""

    def __init__(self, scope: str, seen_before: Callable[[Collection[str]], Collection[str]]) -> None:
        """`seen_before` tells which of some blank nodes were in earlier chunks. It is too late to rename those."""
        self._scope = scope
        self._seen_before = seen_before
        # The user's settings have no say, or a change to them would change IRIs.
        self._vocabulary = Vocabulary()
        self._iris: dict[str, str] = {}

    def name_things(self, outgoing: dict[str, Links], incoming: dict[str, Links]) -> Sides:
        """Return the next chunk, with IRIs in place of the blank nodes that are things."""
        if minted := mint_iris(outgoing, incoming, self._vocabulary, self._scope):
            late = self._seen_before(minted)
            self._iris = {node: iri for node, iri in minted.items() if node not in late} | self._iris
        return (rename(outgoing, self._iris), rename(incoming, self._iris)) if self._iris else (outgoing, incoming)


def mint_iris(
    outgoing: Mapping[str, Links], incoming: Mapping[str, Links], vocabulary: Vocabulary, scope: str
) -> dict[str, str]:
    """Return an IRI for each blank node of one document that is a thing with a name.

    It depends on `scope` and on the thing's classes and name, so it outlasts other edits. Namesakes are told apart
    by their other values, and those that have the same are one thing.
    """
    namesakes: dict[str, dict[str, str]] = defaultdict(dict)
    for node, links in outgoing.items():
        if node[0] == "_" and (names := _names(vocabulary, node, links, incoming.get(node, {}))):
            identity = repr((scope, sorted(set(links.get(RDF_TYPE, ()))), names))
            namesakes[identity][node] = _content(links, outgoing, depth=2)
    iris = {}
    for identity, contents in namesakes.items():
        is_ambiguous = len(set(contents.values())) > 1
        for node, content in contents.items():
            seed = identity + content if is_ambiguous else identity
            iris[node] = PREFIX + blake2b(seed.encode(), digest_size=10).hexdigest()
    return iris


def rename(side: Mapping[str, Links], iris: Mapping[str, str]) -> dict[str, Links]:
    """Return the outgoing or the incoming triples of a document, with the minted IRIs in place of their blank nodes."""
    renamed: dict[str, Links] = {}
    for node, links in side.items():
        merged = renamed.setdefault(iris.get(node, node), {})
        for predicate, terms in links.items():
            merged.setdefault(predicate, []).extend(iris.get(term, term) for term in terms)
    return renamed


def _names(vocabulary: Vocabulary, node: str, links: Links, incoming: Links) -> list[str]:
    """The names of a blank node, if it is a thing of its own."""
    naming = (Role.LABEL, Role.GIVEN_NAME, Role.FAMILY_NAME)
    names = {
        predicate: [term for term in terms if term[0] == '"']
        for predicate, terms in links.items()
        if vocabulary.node_roles.get(predicate) in naming
    }
    if not any(names.values()) or vocabulary.is_class(links) or not vocabulary.is_entity(PREFIX, links):
        return []
    referrers = {subject for subjects in incoming.values() for subject in subjects}
    if len(referrers) == 1:
        # Notes, extents and the like have labels too. A thing inside another needs a class and a proper name.
        is_proper = any(terms and not words_of(predicate).endswith("label") for predicate, terms in names.items())
        is_name = helpers.is_name_node(links) or not incoming.keys().isdisjoint(vocabulary.predicates[Role.LABEL])
        if not is_proper or is_name or RDF_TYPE not in links or helpers.content(vocabulary, node, links):
            return []
    return sorted({term for terms in names.values() for term in terms})


def _content(links: Links, outgoing: Mapping[str, Links], depth: int) -> str:
    """A node's values as text that does not depend on the labels of blank nodes."""
    values = set()
    for predicate, terms in links.items():
        for term in terms[:MAX_COMPARED_VALUES]:
            if term[0] != "_":
                values.add(f"{predicate} {term}")
            elif depth > 1:
                values.add(f"{predicate} [{_content(outgoing.get(term, {}), outgoing, depth - 1)}]")
    return " ".join(sorted(values))
