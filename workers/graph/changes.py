"""The kinds of change that can outdate a stored result. `invalidation` passes each to every feature."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from workers.config.recipe import StoredRecipe
from workers.db.transaction import Transaction
from workers.queue.job import Priority


@dataclass(frozen=True)
class NodesChanged:
    """Some nodes of a graph have other triples than they had."""

    graph: str
    priority: Priority
    described: Collection[str]
    """The nodes whose own triples, outgoing or incoming, have changed."""
    renamed: Collection[str] = ()
    """The nodes that look different in others' results, because their label, types or categories have changed."""
    reclassed: Collection[str] = ()
    """The classes whose superclasses have changed."""
    neighbours: Collection[str] = ()
    """The nodes that are linked with a renamed one."""
    fetched_by: str | None = None
    """The lease owner of the batch that fetched the change, whose own jobs have it already."""


@dataclass(frozen=True)
class GraphReplaced:
    """So much of a graph has changed that it is not worth telling what, or it is read in another way."""

    graph: str
    priority: Priority
    keeps_models: bool = False
    """Whether all that the models have learned still holds."""


@dataclass(frozen=True)
class VisibilityChanged:
    """Nodes were deleted or forgotten, or have come back."""

    nodes: Collection[str]
    neighbours: Collection[str]
    is_hidden: bool
    other_graphs: Collection[str] = ()
    """The graphs besides the source that this changes. A source's deletion does not reach them, but forgetting does."""


@dataclass(frozen=True)
class SourcesChanged:
    """Sources or feeds were added, dropped or checked. What that did to triples is reported apart."""

    dropped: Collection[str] = ()
    """The locations of the sources that were dropped or replaced."""
    emptied_graphs: Collection[str] = ()
    has_new_endpoint: bool = False


@dataclass(frozen=True)
class RecipeChanged:
    old: StoredRecipe
    new: StoredRecipe

    @property
    def changes_profile(self) -> bool:
        """Whether graphs are now read with another vocabulary or language."""
        return (self.old.vocabulary, self.old.language) != (self.new.vocabulary, self.new.language)


@dataclass(frozen=True)
class ModelPublished:
    entities: int
    """How many entities the new version has learned from."""


@dataclass(frozen=True)
class MentionsChanged:
    """Documents that link to these entities, or did, have been linked again."""

    entities: Collection[str]


@dataclass(frozen=True)
class DecisionsChanged:
    """A user has accepted or rejected matches or types, or has taken that back."""

    entities: Collection[str]
    matched_graphs: Collection[str]
    """The graphs that have an entity of one of the matches."""


Change = (
    NodesChanged
    | GraphReplaced
    | VisibilityChanged
    | SourcesChanged
    | RecipeChanged
    | ModelPublished
    | MentionsChanged
    | DecisionsChanged
)

Dependent = Callable[[Transaction, Change], Iterable[int]]
"""A feature's one function for invalidation. It requeues what the change outdates, and returns the jobs' keys."""
