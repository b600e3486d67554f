"""Records: entities with the facts of their helper nodes folded in.

Published graphs keep many facts on nodes that exist only for one record: a title, a production event, a list.
Folding turns each way through them into a path (see `paths`) that the record has as it would a predicate.
So no model needs to know of helpers.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from models.graph import helpers, lexicon, paths, wikibase
from models.graph.description import Description, Links, Trail, truncate_incoming
from models.graph.terms import Triple, is_iri, key_of, parse_literal, to_literal
from models.graph.vocabulary import RDF_TYPE, Role, Vocabulary
from models.graph.wording import best_label

MAX_DEPTH = 4
"""How many helpers a path may pass. A whole list counts as one."""
MAX_HELPERS = 1000
"""How many helpers of one record are read."""
MAX_LIST_ITEMS = 100
MAX_VISITS = 5000
"""Helpers that lead to each other can be reached in exponentially many ways, so visits are limited too."""
MAX_REMEMBERED = 500_000

NodeReader = Callable[[Collection[str]], Mapping[str, Links]]
"""Returns the triples, in one direction, of those of the given nodes that have any."""


class _Fact(NamedTuple):
    """A value, as seen from some node."""

    path: tuple[str, ...]
    term: str
    triples: tuple[Triple, ...]
    position: int = 0


@dataclass
class RecordReader:
    """Folds helpers into records, reading them a level at a time. It remembers which nodes are no helpers."""

    vocabulary: Vocabulary
    language: str
    read_outgoing: NodeReader
    read_incoming: NodeReader
    has_named_helpers: bool = False
    """Whether to look for helpers with IRIs even if the conventions know of none."""
    has_helpers: bool = True
    """False spares the search for helpers, where the caller knows that there are none to read."""
    _not_helpers: set[str] = field(default_factory=set)

    def fold(self, descriptions: Sequence[Description]) -> list[Description]:
        """Return each description as a record. One without helpers is returned as it is."""
        if not self.has_helpers:
            return [self._fold_outgoing(description, {}, ()) for description in descriptions]
        known = self._read_helpers({found.iri: found.outgoing for found in descriptions})
        wikibase_values = wikibase.read_values(descriptions, self.read_outgoing)
        owners = self._read_owners(descriptions)
        records = []
        for description in descriptions:
            record = self._fold_outgoing(description, known, wikibase_values.get(description.iri, ()))
            if owners:
                record = self._fold_incoming(record, owners)
            records.append(record)
        return records

    def fold_names(self, outgoing: Mapping[str, Links]) -> dict[str, Links]:
        """Return each node's triples with the names folded in, which is all that a neighbour needs."""
        naming, parts = self.vocabulary.naming_predicates, self.vocabulary.name_parts
        indirect = {
            iri: {predicate: terms for predicate, terms in links.items() if predicate in naming or predicate in parts}
            for iri, links in outgoing.items()
            if any(links[predicate][-1][0] != '"' for predicate in naming.intersection(links))
            or not parts.isdisjoint(links)
        }
        folded, known = dict(outgoing), self._read_helpers(indirect)
        for iri, links in indirect.items():
            others = {predicate: terms for predicate, terms in outgoing[iri].items() if predicate not in links}
            folded[iri] = others | self._fold_outgoing(Description(iri, links, {}), known, ()).outgoing
        return folded

    def _leads(self, links: Links) -> list[str]:
        """The values that may be helpers. Those with IRIs are looked for only in a graph that has some."""
        role = self.vocabulary.role
        if self.has_named_helpers or self.vocabulary.conventions.helpers:
            return [
                term
                for predicate, terms in links.items()
                if role(predicate) not in (Role.TYPE, Role.BOOKKEEPING)
                for term in terms
                if term[0] != '"' and term not in self._not_helpers
            ]
        return [
            term
            for predicate, terms in links.items()
            for term in terms
            if term[0] == "_" and role(predicate) not in (Role.TYPE, Role.BOOKKEEPING)
        ]

    def _find_helpers(self, terms: Collection[str]) -> dict[str, Links]:
        if len(self._not_helpers) > MAX_REMEMBERED:
            self._not_helpers.clear()
        vocabulary, found = self.vocabulary, self.read_outgoing(terms) if terms else {}
        kept = {
            iri: links
            for iri, links in found.items()
            if vocabulary.is_helper(iri, links) or vocabulary.is_wrapper(links)
        }
        self._not_helpers.update(term for term in terms if term not in kept and term[0] != "_")
        return kept

    def _read_helpers(self, records: Mapping[str, Links]) -> dict[str, dict[str, Links]]:
        """For each record that has helpers, their triples. A record's share does not depend on the others."""
        frontiers = {iri: dict.fromkeys(leads, 1) for iri, links in records.items() if (leads := self._leads(links))}
        read: dict[str, Links] = {}
        known: dict[str, dict[str, Links]] = {}
        for _ in range(MAX_DEPTH + MAX_LIST_ITEMS):
            if not frontiers:
                break
            read |= self._find_helpers({term for frontier in frontiers.values() for term in frontier} - read.keys())
            for iri, frontier in list(frontiers.items()):
                own, following = known.setdefault(iri, {}), dict[str, int]()
                for term, depth in frontier.items():
                    if term in read and term != iri and term not in own and len(own) < MAX_HELPERS:
                        own[term] = links = read[term]
                        if depth < MAX_DEPTH:
                            following |= dict.fromkeys(self._leads(links)[:MAX_HELPERS], depth + 1)
                        following |= dict.fromkeys(links.get(helpers.REST, ())[:1], depth)
                frontiers[iri] = following
                if not following:
                    del frontiers[iri]
        return {iri: own for iri, own in known.items() if own}

    def _fold_outgoing(
        self, description: Description, known: Mapping[str, dict[str, Links]], values: Iterable[wikibase.Value]
    ) -> Description:
        iri, own, vocabulary = description.iri, known.get(description.iri, {}), self.vocabulary
        composed = _composed_name(vocabulary, self.language, iri, description.outgoing)
        if not (own or values or composed):
            return description

        outgoing = {predicate: list(terms) for predicate, terms in description.outgoing.items()}
        facts = list(composed)
        name = best_label(vocabulary.terms(description.outgoing, Role.LABEL), self.language)
        walk = _Walk(vocabulary, self.language, iri, name, own)
        for predicate, terms in description.outgoing.items():
            if vocabulary.role(predicate) not in (Role.TYPE, Role.BOOKKEEPING) and not own.keys().isdisjoint(terms):
                outgoing[predicate] = [term for term in terms if term not in own]
                facts += walk.along(iri, predicate, [term for term in terms if term in own], (iri,))
        for value in values:
            outgoing[value.predicate] = [term for term in outgoing.get(value.predicate, ()) if term != value.replaces]
            facts.append(_Fact((value.predicate,), value.term, value.triples))

        trails = _add_facts(outgoing, ((self._key(fact.path), fact) for fact in facts), iri, incoming=False)
        truncated = description.truncated or len(own) >= MAX_HELPERS or walk.visits >= MAX_VISITS
        return replace(description, outgoing=_sorted(outgoing), truncated=truncated, trails=trails)

    def _key(self, path: tuple[str, ...]) -> str:
        """A name or a description loses its notes, so that it is found under a known predicate."""
        key = " ".join(path)
        is_text = self.vocabulary.role(key) in (Role.LABEL, Role.ALIAS, Role.ABSTRACT)
        return paths.without_notes(key) if is_text else key

    def _read_owners(self, descriptions: Sequence[Description]) -> dict[str, Description]:
        """The helpers that lead to these entities, with their triples in both directions."""
        owners: dict[str, Description] = {}
        level = [description.incoming for description in descriptions]
        for depth in range(MAX_DEPTH + MAX_LIST_ITEMS):
            # Past the greatest depth, only lists are followed to their heads.
            cells = level if depth < MAX_DEPTH else [{helpers.REST: links.get(helpers.REST, [])} for links in level]
            heads = [links for links in level if helpers.REST not in links]
            wanted = {term for links in (*cells, *heads[:MAX_HELPERS]) for term in self._leads(links)} - owners.keys()
            found = self._find_helpers(wanted)
            if not found:
                break
            incoming = self.read_incoming(found)
            owners |= {iri: Description(iri, links, incoming.get(iri, {})) for iri, links in found.items()}
            level = list(incoming.values())
        return owners

    def _fold_incoming(self, record: Description, owners: Mapping[str, Description]) -> Description:
        if all(owners.keys().isdisjoint(terms) for terms in record.incoming.values()):
            return record
        incoming = {
            predicate: [term for term in terms if term not in owners] for predicate, terms in record.incoming.items()
        }
        climb = _Climb(self.vocabulary, record.iri, owners)
        facts = [
            (self._key(fact.path), fact)
            for predicate, terms in record.incoming.items()
            for term in terms
            if term in owners and not self.vocabulary.is_bookkeeping(predicate)
            for fact in climb.above(term, (predicate,), ((term, predicate, record.iri),))
        ]
        trails = _add_facts(incoming, facts, record.iri, incoming=True)
        incoming = _sorted(incoming)
        truncated = truncate_incoming(incoming) or record.truncated
        return replace(record, incoming=incoming, truncated=truncated, trails={**record.trails, **trails})


@dataclass
class _Walk:
    """The way down from one record to its values."""

    vocabulary: Vocabulary
    language: str
    record: str
    name: str
    known: Mapping[str, Links]
    visits: int = 0

    def along(self, subject: str, predicate: str, terms: Iterable[str], above: tuple[str, ...]) -> Iterator[_Fact]:
        """The facts that lie behind these values of one predicate. `above` has the nodes passed on the way."""
        for term in terms:
            yield from self._behind(predicate, term, ((subject, predicate, term),), above)

    def _behind(
        self, predicate: str, term: str, triples: tuple[Triple, ...], above: tuple[str, ...]
    ) -> Iterator[_Fact]:
        self.visits += 1
        links = self.known.get(term)
        if term in above or self.visits >= MAX_VISITS:
            return
        if links is None:
            if term[0] != "_" and term != helpers.NIL:
                yield _Fact((predicate,), term, triples)
        elif len(above) > MAX_DEPTH:
            return
        elif helpers.is_list(links):
            for position, (item, steps) in enumerate(helpers.items(term, self.known, MAX_LIST_ITEMS), 1):
                for fact in self._behind(predicate, item, triples + steps, (*above, term)):
                    yield fact._replace(position=position)
        else:
            for fact in self._inside(predicate, term, links, (*above, term)):
                yield fact._replace(triples=triples + fact.triples)

    def _inside(self, predicate: str, helper: str, links: Links, above: tuple[str, ...]) -> list[_Fact]:
        """What one helper says, as facts whose paths start with the predicate that led to it."""
        vocabulary = self.vocabulary
        notes = helpers.notes(vocabulary, self.record, helper, links)
        head = self._head(predicate, links, notes, is_first=len(above) == 2)
        if content := helpers.content(vocabulary, helper, links):
            name_note = helpers.name_as_note(vocabulary, self.language, links, content)
            return [_Fact(head + name_note, term, triples) for term, triples in content]

        facts = [
            fact
            for inner, terms in links.items()
            if inner != RDF_TYPE and not vocabulary.is_bookkeeping(inner) and not helpers.is_note(vocabulary, inner)
            for fact in self.along(helper, inner, terms, above)
        ]
        names = [fact for fact in facts if fact.term[0] == '"' and vocabulary.role(" ".join(fact.path)) is Role.LABEL]
        details = [fact for fact in facts if fact not in names] if names else facts
        names = names or _composed_name(vocabulary, self.language, helper, links)
        # An event or an edition is more than its name, which often only repeats the record's.
        is_structure = vocabulary.is_marked_as_helper(links) or self._is_echo(names, links)
        if names and not (is_structure and any(fact.term[0] != '"' or len(fact.path) > 1 for fact in details)):
            best = min((fact.path for fact in names), key=self._preference)
            return [_Fact(head, fact.term, fact.triples) for fact in names if fact.path == best]
        if span := helpers.span(helper, links, self.language):
            return [_Fact(head, *span)]
        if not details and helper[0] != "_" and links.keys() == {RDF_TYPE}:
            return [_Fact((predicate,), helper, ())]
        return [fact._replace(path=head + fact.path) for fact in details]

    def _head(self, predicate: str, links: Links, notes: tuple[str, ...], is_first: bool) -> tuple[str, ...]:
        """The start of the paths through a helper. Its kind may give them a role that the predicate does not."""
        role = helpers.role_by_kind(self.vocabulary, links)
        if role is Role.IDENTIFIER:
            return (paths.IDENTIFIER,)
        if role is Role.ALIAS and self.vocabulary.role(predicate) is Role.LABEL:
            return (paths.ALIAS,)
        return (paths.DESCRIPTION,) if role is Role.ABSTRACT and is_first else (predicate, *notes)

    def _is_echo(self, names: Sequence[_Fact], links: Links) -> bool:
        """Whether a helper's name only repeats the record's name or its own class."""
        name = best_label((fact.term for fact in names), self.language).lower()
        return bool(self.name and self.name.lower() in name) or name in helpers.class_words(links)

    def _preference(self, path: tuple[str, ...]) -> int:
        preferred = self.vocabulary.predicates[Role.LABEL]
        key = paths.without_notes(" ".join(path))
        return preferred.index(key) if key in preferred else len(preferred)


@dataclass
class _Climb:
    """The way up from one entity to the records whose helpers lead to it."""

    vocabulary: Vocabulary
    entity: str
    owners: Mapping[str, Description]
    visits: int = 0

    def above(self, helper: str, path: tuple[str, ...], triples: tuple[Triple, ...]) -> Iterator[_Fact]:
        """The records that own `helper`, from which `path` leads to the entity."""
        description = self.owners[helper]
        links, is_cell = description.outgoing, helpers.is_list(description.outgoing)
        if is_cell:
            path = path[1:]
        elif helpers.is_note(self.vocabulary, path[0]) or helpers.content(self.vocabulary, helper, links):
            return
        is_too_deep = sum(token[0] not in (paths.ROLE_MARK, paths.KIND_MARK) for token in path) > MAX_DEPTH
        if is_too_deep or len(triples) > MAX_DEPTH + MAX_LIST_ITEMS:
            return
        if not description.incoming and len(triples) == 1:
            yield from self._beside(helper, triples[0])
        # A link back from the owner's value, as in a graph that states both directions, leads to no owner.
        passed = {self.entity, helper, *(subject for subject, _, _ in triples)}
        for predicate, subjects in description.incoming.items():
            for subject in subjects if not self.vocabulary.is_bookkeeping(predicate) else ():
                self.visits += 1
                if subject in passed or self.visits >= MAX_VISITS:
                    continue
                notes = () if is_cell else helpers.notes(self.vocabulary, subject, helper, links)
                longer, steps = (predicate, *notes, *path), ((subject, predicate, helper), *triples)
                if subject in self.owners:
                    yield from self.above(subject, longer, steps)
                elif subject[0] != "_":
                    yield _Fact(longer, subject, steps)

    def _beside(self, helper: str, own_triple: Triple) -> Iterator[_Fact]:
        """The other things that a helper links, if nothing links to it, as with a membership of a person in a party."""
        vocabulary, links = self.vocabulary, self.owners[helper].outgoing
        if not any(map(lexicon.LINK_CLASS.search, helpers.class_words(links))):
            return
        roles = [note for note in helpers.notes(vocabulary, self.entity, helper, links) if note[0] == paths.ROLE_MARK]
        for predicate, terms in links.items():
            is_fact = vocabulary.role(predicate) is Role.FACT and not helpers.is_note(vocabulary, predicate)
            for term in terms[:MAX_LIST_ITEMS] if is_fact and predicate != own_triple[1] else ():
                if is_iri(term) and term != self.entity:
                    yield _Fact((paths.ASIDE, predicate, *roles), term, ((helper, predicate, term), own_triple))


def _composed_name(vocabulary: Vocabulary, language: str, node: str, links: Links) -> list[_Fact]:
    """A given and a family name as one name, for a node that has no other."""
    if vocabulary.name_parts.isdisjoint(links):
        return []
    parts = []
    for role in (Role.GIVEN_NAME, Role.FAMILY_NAME):
        predicate = next(filter(links.__contains__, vocabulary.predicates[role]), None)
        literals = [term for term in links[predicate] if term[0] == '"'] if predicate else []
        if predicate and literals:
            text = best_label(literals, language)
            term = next((term for term in literals if parse_literal(term).text.strip() == text), literals[0])
            parts.append((text, (node, predicate, term)))
    if not parts or vocabulary.terms(links, Role.LABEL):
        return []
    name = to_literal(" ".join(text for text, _ in parts))
    return [_Fact((paths.NAME,), name, tuple(triple for _, triple in parts))]


def _add_facts(
    links: Links, facts: Iterable[tuple[str, _Fact]], record: str, incoming: bool
) -> dict[tuple[bool, str, str], Trail]:
    """Add facts to `links` under their keys, and return their trails. A plain triple of the record needs none."""
    stated = {(predicate, term) for predicate, terms in links.items() for term in terms}
    trails: dict[tuple[bool, str, str], Trail] = {}
    for key, fact in facts:
        if (key, fact.term) not in stated:
            links.setdefault(key, []).append(fact.term)
            trail = Trail(fact.position, _with_stable_blanks(fact.triples, f"{record} {key} {fact.term}"))
            place = (incoming, key, fact.term)
            trails[place] = min(trails.get(place, trail), trail)
    return trails


def _with_stable_blanks(triples: tuple[Triple, ...], seed: str) -> tuple[Triple, ...]:
    """Name the blank nodes after the fact, since parsers name them at random."""
    labels: dict[str, str] = {}

    def rename(term: str) -> str:
        if term[0] == "_" and term not in labels:
            labels[term] = f"_:b{key_of(f'{seed} {len(labels)}') % 2**48:012x}"
        return labels.get(term, term)

    return tuple((rename(subject), predicate, rename(value)) for subject, predicate, value in triples)


def _sorted(links: Links) -> Links:
    return {predicate: sorted(set(terms)) for predicate, terms in sorted(links.items()) if terms}
