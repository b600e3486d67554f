"""What the linker keeps of each entity of a knowledge base."""

from enum import IntEnum

import msgspec


class EntityType(IntEnum):
    """The coarse type of an entity or a mention."""

    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    PLACE = 3


class Naming(IntEnum):
    """Whether an entity's names are proper names, or terms that a text writes in lower case."""

    UNKNOWN = 0
    """It is taken to be named as most of its base is."""
    PROPER = 1
    TERM = 2


class Entry(msgspec.Struct, array_like=True, gc=False):
    """An entity in the index. The bytes are arrays of 64-bit keys or 32-bit word buckets, which a batch joins."""

    iri: str
    title: str
    entity_type: int
    naming: int
    popularity: float
    """Negative where the graph does not say."""
    in_links: int
    name_lines: str
    """Its names as a text may write them. Each is a line break, the name, a tab, and its language if it has a tag.
    One string decodes faster than a list."""
    links: bytes
    places: bytes
    """The cells of a few grids that its coordinates fall into."""
    title_words: bytes
    text_words: bytes
    examples: int = 0
    """How often the user's training documents link to it. This is not stored."""

    @property
    def names(self) -> list[str]:
        return [line.partition("\t")[0] for line in self.name_lines.split("\n")[1:]]

    def names_in(self, language: str) -> list[str]:
        """Return its names in a language, and those in none."""
        lines = (line.partition("\t") for line in self.name_lines.split("\n")[1:])
        return [name for name, _, tag in lines if tag in ("", language)]

    def has_name(self, name: str) -> bool:
        """Whether it has this name letter for letter."""
        return f"\n{name}\t" in self.name_lines

    def is_term(self, in_vocabulary: bool) -> bool:
        """Whether texts write it in lower case, in a base that is or is not mostly made of terms."""
        return self.naming == Naming.TERM or (in_vocabulary and self.naming == Naming.UNKNOWN)


def name_line(name: str, language: str = "") -> str:
    """Return a name as `Entry.name_lines` holds it."""
    return f"\n{name}\t{language}"


def by_popularity(entry: Entry) -> tuple[int, float, str]:
    """The sort key that puts the best-known entry first."""
    return -entry.in_links, -entry.popularity, entry.iri
