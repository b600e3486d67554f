"""Stored entities in the forms that models read: tables of facts, and bags of words."""

from collections.abc import Collection, Iterable
from pathlib import Path

from models.graph.facts import Facts, tabulate
from models.graph.terms import key_of
from models.topics.bags import BagBuilder
from workers.config.recipe import Recipe
from workers.graph.reading import Graph, StoredNode


def tabulate_nodes(graph: Graph, nodes: Iterable[StoredNode]) -> Facts:
    """Make the table of the facts of nodes that `Graph.read` or `Graph.entities` has given."""
    return tabulate(graph.fold(list(nodes)), graph.profile, graph.nodes)


def read_facts(graph: Graph, keys: Collection[int], with_incoming: bool = True) -> Facts:
    """Read these nodes, and tabulate them in the order of their keys."""
    return tabulate_nodes(graph, sorted(graph.read(keys, with_incoming).values(), key=lambda node: node.key))


def bag_builder(graph: Graph, recipe: Recipe, wordnet: Path | None) -> BagBuilder:
    """Make the builder of bags of words that the recipe asks for."""
    # A neighbour gives only its own words, and is often a hub with thousands of incoming triples.
    return BagBuilder(recipe.bag, lambda iris: read_facts(graph, list(map(key_of, iris)), with_incoming=False), wordnet)
