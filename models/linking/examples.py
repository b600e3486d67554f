"""What a user's training documents teach about names: new ones, what each means, and which are left unmarked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec

from models.arrays import Floats
from models.graph.terms import key_of
from models.linking.entries import Entry, name_line
from models.linking.knowledge_base import KnowledgeBase
from models.linking.names import NO_ENTITY, Name, NameMatch, base_forms, keyed_names, name_key
from models.linking.passages import Span


class Example(NamedTuple):
    """A text, with the IRIs that are right for each of its mentions. A NIL mention has none."""

    text: str
    answers: Mapping[Span, Sequence[str]]


class MarkedName(msgspec.Struct, array_like=True, frozen=True):
    """A name that training documents mark, and in how many of them it has this meaning."""

    name: str
    language: str
    iri: str | None
    documents: int


@dataclass(frozen=True)
class ExampleNames:
    """The names of a user's training documents."""

    marked: list[MarkedName] = field(default_factory=list)
    unmarked: dict[str, int] = field(default_factory=dict)
    """For names that are spotted, in how many documents none of their mentions is marked."""
    modifiers: list[str] = field(default_factory=list)
    """Words in lower case that the documents mostly mark together with a name that follows, such as "severe"."""

    def added_to(self, base: KnowledgeBase) -> KnowledgeBase:
        """Return a view of a base that has these names too."""
        return _ExtendedBase(base, self) if self.marked else base

    @cached_property
    def rows(self) -> dict[int, list[Name]]:
        """What these names add to the index, by key."""
        documents: Counter[tuple[int, int, NameMatch]] = Counter()
        rows: dict[int, set[Name]] = {}
        for marked in self.marked:
            entity = key_of(marked.iri) if marked.iri else NO_ENTITY
            # Singular and plural count as one name, which every mention looks up by its base form.
            shared_key = key_of("".join(base_forms(marked.name, marked.language)))
            documents[shared_key, entity, NameMatch.EXAMPLE] += marked.documents
            for key, name in keyed_names(marked.name, marked.language, Name(entity, NameMatch.EXAMPLE), is_term=True):
                if marked.iri and name.match not in (NameMatch.EXAMPLE, NameMatch.VARIANT):
                    rows.setdefault(key, set()).add(name)
        for text, count in self.unmarked.items():
            documents[name_key(text), NO_ENTITY, NameMatch.UNMARKED] += count
        for (key, entity, match), count in documents.items():
            rows.setdefault(key, set()).add(Name(entity, match, count))
        return {key: sorted(names) for key, names in rows.items()}

    @cached_property
    def by_entity(self) -> dict[int, list[MarkedName]]:
        """The marked names of each entity, by its key."""
        names: dict[int, list[MarkedName]] = {}
        for marked in self.marked:
            if marked.iri:
                names.setdefault(key_of(marked.iri), []).append(marked)
        return names


class _ExtendedBase:
    def __init__(self, base: KnowledgeBase, examples: ExampleNames) -> None:
        self._base, self._examples = base, examples

    def names(self, keys: Iterable[int]) -> Mapping[int, list[Name]]:
        wanted, added = set(keys), self._examples.rows
        own = self._base.names(wanted)
        return {key: own[key] + added[key] if key in added else own[key] for key in wanted}

    def entries(self, keys: Iterable[int]) -> Mapping[int, Entry]:
        wanted, added = set(keys), self._examples.by_entity
        own = self._base.entries(wanted)
        entries = {key: own[key] for key in wanted if key in own}
        for key in entries.keys() & added.keys():
            entries[key] = msgspec.structs.replace(
                own[key],
                name_lines=own[key].name_lines + "".join(name_line(marked.name) for marked in added[key]),
                examples=sum(marked.documents for marked in added[key]),
            )
        return entries

    def language(self) -> str:
        return self._base.language()

    def background(self) -> Floats:
        return self._base.background()

    def size(self) -> int:
        return self._base.size()

    def is_vocabulary(self) -> bool:
        return self._base.is_vocabulary()
