"""A document as a curator works on it: its links with pending corrections applied, and the choices for a span."""

from dataclasses import dataclass

from models.graph.terms import key_of
from models.linking.passages import Span
from workers.context import Context
from workers.db.views import Record
from workers.errors import InputError
from workers.inputs.uris import is_uri
from workers.linking.catalogue import Catalogue
from workers.linking.excerpts import occurrences, outside
from workers.linking.index import NameIndex
from workers.linking.rows import apply_corrections, place_corrections, storable, to_record
from workers.linking.store import documents, library
from workers.linking.store.documents import LinkRow, StoredDocument
from workers.paging import Slice
from workers.queue.store import backlog

CHOICES = 10
DESCRIBED_CHARACTERS = 200


@dataclass(frozen=True)
class MarkedDocument:
    """A document's text and links. Corrections show at once, even while its job has yet to apply them."""

    name: str
    text: str
    links: list[Record]

    def overlapping(self, span: Span) -> list[Record]:
        return [link for link in self.links if link["start_offset"] < span[1] and span[0] < link["end_offset"]]

    def find(self, words: str) -> Span:
        """Return the first place that has these words, and no link if there is such a place."""
        words = words.strip()
        places = words and (occurrences(self.text, words) or occurrences(self.text, words, ignore_case=True))
        if not places:
            raise InputError(f"the text does not have the words {words[:80]!r}; type them as they are written there")
        return next((span for span in places if not self.overlapping(span)), places[0])

    def repeats(self, span: Span) -> list[Span]:
        """Return the other places with the words of `span`.

        That leaves out those inside a longer name, and those that were corrected to something other than this one.
        """
        links = {(link["start_offset"], link["end_offset"]): link for link in self.links}
        own = links[span]["uri"] if span in links else None
        settled = {place for place, link in links.items() if link["method"] == "corrected" and link["uri"] != own}
        free = outside(outside(occurrences(self.text, self.text[span[0] : span[1]]), links), [span])
        return [place for place in free if place != span and place not in settled]


@dataclass(frozen=True)
class Choice:
    """An entity that a mention may be corrected to, with enough to tell it from its namesakes."""

    uri: str
    label: str
    class_label: str | None
    abstract: str


def read_marked(context: Context, name: str) -> MarkedDocument:
    """Return the document of this name, or raise an error."""
    read = context.database.read
    document = read(documents.find, name)
    is_pending, rows = read(backlog.is_pending, document.key), read(library.stored_links, document.key)
    if is_pending:
        rows = _as_they_will_be(context, document, rows)
    return MarkedDocument(document.name, storable(document.text), [to_record(document.name, row) for row in rows])


def _as_they_will_be(context: Context, document: StoredDocument, rows: list[LinkRow]) -> list[LinkRow]:
    """Drop the links of an earlier text and those of undone corrections, and apply the present corrections."""
    text = storable(document.text)
    corrections = context.database.read(documents.read_corrections, [document.key]).get(document.key, [])
    corrected = {(start, end) for start, end, _ in place_corrections(text, corrections)}
    kept = [
        row
        for row in rows
        if text[row.start_offset : row.end_offset] == row.mention
        and (row.method != "corrected" or (row.start_offset, row.end_offset) in corrected)
    ]
    applied = apply_corrections(kept, document.key, text, corrections, NameIndex(context))
    return sorted(applied, key=lambda row: (row.start_offset, row.end_offset))


def choices_for_name(catalogue: Catalogue, typed: str) -> Slice[Choice]:
    """Return the entities that a URI, a name or a part of a name may mean, the likeliest first."""
    with catalogue.current():
        uris = [entry.iri for entry in catalogue.entries([key_of(catalogue.identify(typed))])] if is_uri(typed) else []
        if not uris:
            uris = [option.entry.iri for option in catalogue.named(typed)]
            for find in (catalogue.beginning_with, catalogue.containing):
                if len(set(uris)) <= CHOICES:
                    uris += [entry.iri for entry in find(typed, CHOICES + 1)]
        return _describe(catalogue, uris)


def choices_for_span(catalogue: Catalogue, document: MarkedDocument, span: Span) -> Slice[Choice]:
    """Return what the linker chose and considered at this place, and then the entities of that name."""
    links = document.overlapping(span)
    uris = [option["uri"] for link in links for option in (link, *link["candidates"]) if option["uri"]]
    with catalogue.current():
        named = catalogue.named(document.text[span[0] : span[1]][:DESCRIBED_CHARACTERS])
        return _describe(catalogue, uris + [option.entry.iri for option in named])


def _describe(catalogue: Catalogue, uris: list[str]) -> Slice[Choice]:
    distinct = list(dict.fromkeys(uris))
    details = catalogue.details(distinct[:CHOICES])
    shown = [details[uri] for uri in distinct[:CHOICES] if uri in details]
    labels = catalogue.labels([iri for entity in shown for iri in entity.types[:1]])
    choices = [
        Choice(
            entity.uri, entity.label, labels.get(next(iter(entity.types), "")), entity.abstract[:DESCRIBED_CHARACTERS]
        )
        for entity in shown
    ]
    return Slice(choices, 0, len(choices), has_more=len(distinct) > CHOICES)
