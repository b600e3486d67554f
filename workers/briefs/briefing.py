"""Answering with briefs: finding the entity that is meant, ranking all its facts, and fitting them to a budget."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from api_client.predictions import PREDICTED_ORIGINS
from api_client.records import Brief
from models.graph.terms import key_of
from models.summaries import briefs
from models.summaries.briefs import CHARACTERS_IN_A_TOKEN, BriefFact, Heading
from workers.context import Context
from workers.db.views import Record
from workers.enrichment import cards
from workers.enrichment.inference import EnricherCache
from workers.errors import InputError, NotStoredError
from workers.graph.cache import GraphCache
from workers.inputs.uris import is_uri
from workers.linking.catalogue import Catalogue
from workers.training.corpus import read_facts

MAX_CHOICES = 10
CLEAR_LEAD = 0.9
"""Of several entities with one name, the likeliest is taken only if it has this share of their probability."""
LEAST_LINK_CONFIDENCE = 0.5
LEAST_TOKENS_FOR_AN_ENTITY = 40
CHOICE_DESCRIPTION_CHARACTERS = 100


class Briefer:
    """Writes briefs from stored data, and submits nothing. Any thread may call it."""

    def __init__(self, context: Context, catalogue: Catalogue) -> None:
        self._context = context
        self._catalogue = catalogue
        self._lock = threading.Lock()
        self._graphs = GraphCache(context)
        self._enrichers = EnricherCache(context)

    def describe(self, entity: str, max_tokens: int, about: str | None = None) -> Brief:
        """Describe the entity with this name or IRI, best facts first, or list the entities that the name may mean."""
        entity = entity.strip()
        if is_uri(entity) and (card := self._catalogue.card(entity)):
            return self._brief(card, max_tokens, about)
        with self._catalogue.current():
            found = [] if "://" in entity else self._catalogue.named(entity)
        if not found:
            if is_uri(entity):
                cards.read_card(self._context, entity)  # which says why it has no results
            raise NotStoredError(f"no entity is called {entity[:80]!r}")
        exact = [option for option in found if option.is_exact]
        is_clear = exact and exact[0].probability >= CLEAR_LEAD * sum(option.probability for option in exact)
        if is_clear and (card := self._catalogue.card(exact[0].entry.iri)):
            return self._brief(card, max_tokens, about)
        question = "Ambiguous; describe one by its IRI:" if exact else "No entity has this name. Near it:"
        choices = self._choices([option.entry.iri for option in exact or found])
        return Brief(briefs.fit_lines([question, *choices], max_tokens), [])

    def context(self, text: str, max_tokens: int) -> Brief:
        """Describe the entities that a text names, favouring the facts that bear on it."""
        sure = (link for link in self._links(text) if link["uri"] and link["confidence"] >= LEAST_LINK_CONFIDENCE)
        iris = list(dict.fromkeys(link["uri"] for link in sure))[: max(max_tokens // LEAST_TOKENS_FOR_AN_ENTITY, 1)]
        found = [card for iri in iris if (card := self._catalogue.card(iri))]
        parts: list[str] = []
        for place, card in enumerate(found):
            # What one entity does not need is left for the next.
            room = max_tokens * CHARACTERS_IN_A_TOKEN - sum(len(part) + len("\n\n") for part in parts)
            parts.append(self._brief(card, room // CHARACTERS_IN_A_TOKEN // (len(found) - place), text).text)
        return Brief("\n\n".join(parts), [card["uri"] for card in found])

    def search(self, query: str, max_tokens: int) -> str:
        """List the entities that a name may mean, a line each."""
        with self._catalogue.current():
            iris = [option.entry.iri for option in self._catalogue.named(query)]
        with suppress(InputError):
            iris += [card["uri"] for card in cards.search(self._context, query, 0, MAX_CHOICES)]
        return briefs.fit_lines(self._choices(list(dict.fromkeys(iris))) or ["Nothing was found."], max_tokens)

    def link(self, text: str, max_tokens: int) -> str:
        """List the names in a text with their entities, a line each."""
        lines = {
            f"{link['mention']!r} = {briefs.name_line(Heading(link['uri'], link['label']))}": link["confidence"]
            for link in self._links(text)
            if link["uri"]
        }
        with_confidence = [f"{line} {confidence:.0%}" for line, confidence in lines.items()]
        return briefs.fit_lines(with_confidence or ["The text names no entity of this graph."], max_tokens)

    def _links(self, text: str) -> list[Record]:
        with self._catalogue.current():
            return self._catalogue.link_records(text)

    def _choices(self, iris: Sequence[str]) -> list[str]:
        """Give each entity a line with enough to tell it from its namesakes."""
        lines = []
        for card in filter(None, map(self._catalogue.card, iris[:MAX_CHOICES])):
            heading = _heading(card)
            facts = "; ".join(f"{fact['predicate_label']}: {fact['value_label']}" for fact in card["summary"][:2])
            hint = briefs.shorten(heading.description or facts, CHOICE_DESCRIPTION_CHARACTERS)
            lines.append(f"{briefs.name_line(heading)} {' '.join(hint.split())}".rstrip())
        return lines

    def _brief(self, card: Record, max_tokens: int, about: str | None) -> Brief:
        heading, facts = _heading(card), self._ranked_facts(card["uri"])
        if not facts:  # there is no model yet, or the entity is only in the reference graph
            facts = [
                briefs.fact_with(row["predicate_label"], row["value_label"], row["value"]) for row in card["summary"]
            ]
        if about:
            facts = briefs.by_relevance(facts, about, heading.name)
        return Brief(briefs.write(heading, facts, max_tokens), [card["uri"]])

    def _ranked_facts(self, iri: str) -> list[BriefFact]:
        with self._lock:
            self._graphs.refresh()
            enricher = self._enrichers.current(self._graphs)
            if enricher is None:
                return []
            facts = read_facts(self._graphs.graph, [key_of(iri)])
            if not facts.descriptions:
                return []
            (lines,) = enricher.summarize(facts, briefs.MAX_FACTS)
        return list(map(briefs.to_fact, lines))


def _heading(card: Record) -> Heading:
    kind = None
    if card["types"]:
        row = card["types"][0]
        kind = f"probably {row['type_label']}" if row["origin"] in PREDICTED_ORIGINS else row["type_label"]
    return Heading(card["uri"], card["label"], kind, card.get("description") or card.get("abstract"))
