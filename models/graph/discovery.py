"""Finding out a graph's conventions from a sample of its nodes: its helpers, names, descriptions and record-keeping.

The result depends on nothing but the triples of the sample and of the nodes that they lead to.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from models.graph import helpers, lexicon, paths
from models.graph.description import Description, Links
from models.graph.prefixes import expand
from models.graph.records import NodeReader, RecordReader
from models.graph.terms import is_iri, key_of, local_name, parse_literal
from models.graph.vocabulary import RDF_TYPE, Conventions, Role, Vocabulary, label_holder
from models.graph.wording import best_label, name_from_iri, plain_words, words_of

SAMPLE_SIZE = 3000
"""How many nodes with IRIs and triples to pass to `discover`: those with the lowest keys."""

# Chosen by reading the cards of a museum, a library, two thesauri, an ontology, a data catalogue and a table.
MIN_MEMBERS = 5
"""Behaviour counts as evidence only in a class with this many members."""
NEARLY_ALL = 0.9
MOST = 0.5
MAX_SIBLINGS = 20
"""A node that one predicate of its owner lists among more than this many is no helper."""
MAX_HELPER_PREDICATES = 8
MAX_NAME_CHARACTERS = 150
MIN_SENTENCE_WORDS = 6

_EMPTY_CLASSES = frozenset(map(expand, ("owl:Thing", "owl:NamedIndividual", "rdfs:Resource")))
_INHERITED_FROM = (expand("rdfs:subPropertyOf"), expand("owl:equivalentProperty"))
_COMMENT = expand("rdfs:comment")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT(?!00:00:00)")
_DATE_OR_MEASURE = re.compile(r"-?\d{4}(-\d\d.*|/.*)?|[-+]?\d*[.,]\d+.*|-?P[\dT].*")
_AMOUNT = re.compile(r"[\d.,]+ [a-z ]+")
_ROLES_BY_WORDS = (
    (lexicon.GIVEN_NAME, Role.GIVEN_NAME),
    (lexicon.FAMILY_NAME, Role.FAMILY_NAME),
    (lexicon.ALIAS, Role.ALIAS),
    (lexicon.DESCRIPTION, Role.ABSTRACT),
    (lexicon.RECORD_KEEPING, Role.BOOKKEEPING),
)

_WIKIBASE_ROLES = {"instance of": Role.TYPE, "subclass of": Role.SUPERCLASS}
Item = TypeVar("Item")
Signature = tuple[str, ...]
"""All the classes of a node. Nodes are judged in groups that share one, so a broad class hides no narrow one."""


def sample_of(subjects: Iterable[str]) -> list[str]:
    """Draw the sample from all the subjects of a graph."""
    return heapq.nsmallest(SAMPLE_SIZE, filter(is_iri, subjects), key=key_of)


def discover(
    sample: Mapping[str, Links], vocabulary: Vocabulary, language: str, outgoing: NodeReader, incoming: NodeReader
) -> Conventions:
    """Find the conventions of the graph that `sample` is drawn from. `vocabulary` has the user's settings."""
    survey = _Survey(sample, vocabulary.with_conventions(Conventions()), language, outgoing, incoming)
    survey.note_stated_helpers()
    survey.note_ontology()
    # A node with a name is no helper, but its name may be on one. So the plainest helpers are found first.
    survey.note_helpers(survey.is_wrapper)
    survey.note_roles()
    if survey.note_helpers(survey.is_dependent):
        survey.note_roles()
    return survey.vocabulary.conventions


def may_be_helper(vocabulary: Vocabulary, iri: str, links: Links) -> bool:
    """Whether a node, judged by itself, is a helper or might be found to be one. Only these are worth fetching."""
    if vocabulary.is_marked_as_helper(links):
        return True
    if not 0 < len(links) <= MAX_HELPER_PREDICATES or not vocabulary.labels.isdisjoint(links):
        return False
    if vocabulary.is_always_entity(iri, links):
        return False
    patterns = (lexicon.NAME, lexicon.HELPER_CLASS, lexicon.LINK_CLASS)
    if any(pattern.search(words) for words in helpers.class_words(links) for pattern in patterns):
        return True
    return not (is_proper_name(iri) or any(lexicon.NAME.search(words_of(predicate)) for predicate in links))


def is_proper_name(iri: str) -> bool:
    """Whether an IRI ends in what reads as a proper name, as DBpedia's do."""
    name = name_from_iri(iri)
    return not name[0].islower() and (" " in name or name.isalpha()) and "__" not in iri


@dataclass
class _Column:
    """The literals that some records have under one predicate or path."""

    texts: dict[str, str] = field(default_factory=dict)
    """For each record, its literal in the reader's language."""
    typed: int = 0
    """How many of the records have a literal with a datatype."""
    repeated: int = 0
    """How many have several literals in one language."""

    def add(self, record: str, literals: Sequence[str], language: str) -> None:
        self.texts[record] = best_label(literals, language)
        self.typed += literals[0][-1] == ">" and not literals[0].endswith("#string>")
        self.repeated += len(literals) > len({literal.rpartition('"')[2] for literal in literals})

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self.texts.values()) / len(self.texts)

    @property
    def distinctness(self) -> float:
        return len(set(self.texts.values())) / len(self.texts)

    @property
    def is_single(self) -> bool:
        return self.repeated <= (1 - NEARLY_ALL) * len(self.texts)


class _Survey:
    """What has been found out so far, in `vocabulary`, and the means to find out more."""

    def __init__(
        self, sample: Mapping[str, Links], base: Vocabulary, language: str, outgoing: NodeReader, incoming: NodeReader
    ) -> None:
        self.sample = dict(sorted(sample.items()))
        self.base = self.vocabulary = base
        self.language = language
        self._read_outgoing, self._read_incoming = outgoing, incoming
        self._known: dict[str, Links] = dict(self.sample)
        self._referrers: dict[str, Links] = {}

    def outgoing(self, iris: Collection[str]) -> dict[str, Links]:
        if missing := [iri for iri in iris if iri not in self._known]:
            found = self._read_outgoing(missing)
            self._known |= {iri: found.get(iri, {}) for iri in missing}
        return {iri: self._known[iri] for iri in iris if self._known[iri]}

    def reader(self) -> RecordReader:
        return RecordReader(self.vocabulary, self.language, self.outgoing, self._read_incoming)

    def entities(self) -> dict[str, Links]:
        return {iri: links for iri, links in self.sample.items() if self.vocabulary.is_entity(iri, links)}

    def note_stated_helpers(self) -> None:
        """Which of the helpers of the standards and the settings this graph has with IRIs."""
        marks = {mark for links in self.sample.values() for mark in links.get(RDF_TYPE, links)}
        self._add_helpers(marks & self.vocabulary.helper_marks)

    def note_ontology(self) -> None:
        """Classes are the graph's content when it has far more of them, with names, than it has other entities."""
        vocabulary = self.vocabulary
        classes = [links for links in self.sample.values() if vocabulary.is_class(links)]
        named = sum(bool(vocabulary.terms(links, Role.LABEL)) for links in classes)
        others = sum(not vocabulary.is_class(links) for links in self.entities().values())
        is_content = named > 2 * others or (bool(classes) and not others)  # many are named by their IRIs alone
        self.vocabulary = vocabulary.with_conventions(replace(vocabulary.conventions, classes_are_entities=is_content))

    def _add_helpers(self, marks: Iterable[str]) -> None:
        conventions = self.vocabulary.conventions
        self.vocabulary = self.base.with_conventions(
            replace(conventions, helpers=sorted({*conventions.helpers, *marks}))
        )

    def note_helpers(self, test: Callable[[Mapping[str, Links]], bool]) -> bool:
        """Take as helpers the groups of nodes that pass `test`, and tell whether there were any."""
        self._read_owners(self.entities())
        helping, judged, vetoed = Counter[str](), Counter[str](), set[str]()
        for signature, members in _by_signature(self.entities(), by_predicates=True).items():
            judged.update(dict.fromkeys(signature, len(members)))
            if any(self._is_exempt(iri, links) for iri, links in members.items()):
                vetoed.update(signature)
            elif test(members):
                helping.update(dict.fromkeys(signature, len(members)))
            elif not vetoed.issuperset(signature) and _share(members, self._owner) < MOST:
                # These stand by themselves, and a mark that they share with helpers would take their cards away.
                vetoed.update(signature)
        marks = {mark for mark in helping.keys() - vetoed if helping[mark] > MOST * judged[mark]}
        marks = {mark for mark in marks if self.base.role(mark) in (Role.FACT, Role.IDENTIFIER)}
        if marks:
            self._add_helpers(marks)
        return bool(marks)

    def _is_exempt(self, iri: str, links: Links) -> bool:
        return self.vocabulary.is_always_entity(iri, links) or self.vocabulary.is_class(links)

    def is_wrapper(self, members: Mapping[str, Links]) -> bool:
        """Whether these nodes have no label, and lie under their owners' IRIs or are a link, a name or the like."""
        vocabulary = self.vocabulary
        if _share(members.values(), lambda links: vocabulary.terms(links, Role.LABEL)) > MOST:
            return False

        def is_wrapper(iri: str) -> bool:
            links = members[iri]
            is_named = any(lexicon.NAME.search(words_of(predicate)) for predicate in links)
            if not is_named and any(map(lexicon.LINK_CLASS.search, helpers.class_words(links))):
                return True
            if not (owner := self._owner(iri)):
                return False
            own = [
                predicate for predicate in links if predicate != RDF_TYPE and not helpers.is_note(vocabulary, predicate)
            ]
            if is_named and not helpers.is_name_node(links):
                return False
            is_bare = len(own) == 1 and links[own[0]][0][0] == '"'
            is_named_as_one = helpers.is_name_node(links) or lexicon.NAME_OF_SOMETHING.search(words_of(owner[0]))
            has_content = is_bare and (is_named_as_one or lexicon.CONTENT.search(words_of(own[0])))
            has_class = helpers.is_name_node(links) or any(map(lexicon.HELPER_CLASS.search, helpers.class_words(links)))
            return bool(helpers.is_under(iri, owner[1]) or has_content or has_class)

        return _share(members, is_wrapper) >= NEARLY_ALL

    def is_dependent(self, members: Mapping[str, Links]) -> bool:
        """Whether these nodes are each reached from one record, and have no distinctive name."""
        names = self._names(members)
        owners = {iri: owner[1] for iri in members if (owner := self._owner(iri))}
        if len(owners) < NEARLY_ALL * len(members):
            return False
        owner_names = self._names(self.outgoing(set(owners.values())))

        endings = Counter(map(local_name, members))

        def is_echo(iri: str) -> bool:
            return bool(owner_names.get(owners[iri])) and owner_names[owners[iri]].lower() in names[iri].lower()

        def is_nameless(iri: str) -> bool:
            if helpers.is_under(iri, owners[iri]):
                return not _is_wordy(names[iri]) or names[iri].lower() in helpers.class_words(members[iri])
            if len(members) < MIN_MEMBERS or len(members[iri]) > MAX_HELPER_PREDICATES:
                return False
            return not _is_wordy(names[iri]) and (
                bool(names[iri]) or not _is_readable(iri) or endings[local_name(iri)] > 1
            )

        echoes = _share(owners, is_echo) if len(members) >= MIN_MEMBERS else 0
        return echoes + _share(owners, is_nameless) > (1 + MOST) / 2

    def _names(self, nodes: Mapping[str, Links]) -> dict[str, str]:
        folded = self.reader().fold_names(nodes)
        return {
            iri: best_label(self.vocabulary.terms(links, Role.LABEL), self.language) for iri, links in folded.items()
        }

    def _read_owners(self, members: Collection[str]) -> None:
        if missing := [iri for iri in members if iri not in self._referrers]:
            found = self._read_incoming(missing)
            self._referrers |= {iri: found.get(iri, {}) for iri in missing}
            self.outgoing({link[1] for iri in missing if (link := self._only_link_to(iri))})

    def _only_link_to(self, iri: str) -> tuple[str, str] | None:
        """The predicate and subject by which a node is reached, if there is one such subject."""
        own = self.sample[iri]
        back_links = {term: predicate for predicate, terms in own.items() for term in terms if term[0] != '"'}
        links = [
            (predicate, subject)
            for predicate, subjects in sorted(self._referrers[iri].items())
            if not self.base.is_bookkeeping(predicate)
            for subject in subjects[: MAX_SIBLINGS + 1]
            # Of two nodes that link to each other, the one that is "of" the other belongs to it.
            if subject not in back_links or helpers.is_under(iri, subject) or _belongs(back_links[subject], predicate)
        ]
        return links[0] if len({subject for _, subject in links}) == 1 else None

    def _owner(self, iri: str) -> tuple[str, str] | None:
        """As `_only_link_to`, unless the subject is of the node's own class or lists very many like it."""
        link = self._only_link_to(iri)
        if link is None:
            return None
        predicate, subject = link
        links = self._known[subject]
        is_peer = RDF_TYPE in links and links[RDF_TYPE] == self.sample[iri].get(RDF_TYPE)
        if helpers.is_under(iri, subject) or helpers.is_name_node(self.sample[iri]):
            return link
        return None if is_peer or len(links.get(predicate, ())) > MAX_SIBLINGS else link

    def note_roles(self) -> None:
        """Find the roles anew. Names come first, since a helper with a name is folded into that name."""
        self._set_roles({})
        roles = self._declared_roles()
        self._set_roles(roles)
        records = self._records()
        if names := dict.fromkeys(self._name_paths(records), Role.LABEL):
            roles |= names
            self._set_roles(roles)
            records = self._records()
        self._set_roles(self._roles_by_behaviour(records) | roles)

    def _set_roles(self, roles: Mapping[str, Role]) -> None:
        by_role = {role: [path for path in roles if roles[path] is role] for role in Role}
        conventions = replace(
            self.vocabulary.conventions, roles={role: found for role, found in by_role.items() if found}
        )
        self.vocabulary = self.base.with_conventions(conventions)

    def _records(self) -> dict[str, Links]:
        records = self.reader().fold([Description(iri, links, {}) for iri, links in self.entities().items()])
        return {record.iri: record.outgoing for record in records}

    def _words(self, predicate: str) -> str:
        """A predicate's English label, or else the words of its IRI."""
        links = self._known.get(label_holder(predicate), {})
        return plain_words(best_label(self.base.terms(links, Role.LABEL), "en")).lower() or words_of(predicate)

    def _declared_roles(self) -> dict[str, Role]:
        """The roles that predicates' names and labels suggest, or that they inherit from other predicates."""
        used = {step.predicate for links in self._records().values() for path in links for step in paths.steps_of(path)}
        predicates = sorted(predicate for predicate in used if not self.base.is_stated(predicate))
        self.outgoing([label_holder(predicate) for predicate in predicates])
        roles = {}
        for predicate in predicates:
            suggested = (role for pattern, role in _ROLES_BY_WORDS if pattern.search(self._words(predicate)))
            role = next(suggested, None) or self._inherited_role(predicate)
            if label_holder(predicate) != predicate:
                role = _WIKIBASE_ROLES.get(self._words(predicate))
            if role and self.base.role(predicate) is not Role.BOOKKEEPING:
                roles[predicate] = role
        return roles

    def _inherited_role(self, predicate: str) -> Role | None:
        level, seen = [predicate], {predicate}
        while level:
            parents = {
                term for links in self.outgoing(level).values() for up in _INHERITED_FROM for term in links.get(up, ())
            }
            level = sorted(filter(is_iri, parents - seen))
            seen |= parents
            for role in map(self.base.role, level):
                if role in (Role.LABEL, Role.ALIAS, Role.ABSTRACT, Role.TYPE, Role.IDENTIFIER):
                    return role
        return None

    def _columns(self, records: Mapping[str, Links]) -> dict[str, _Column]:
        """The literals of the records, by path, for the paths that have no role yet."""
        columns: dict[str, _Column] = defaultdict(_Column)
        for iri, links in records.items():
            for path, terms in links.items():
                if terms[0][0] == '"' and self._is_open(path):
                    literals = [term for term in terms if term[0] == '"']
                    columns[paths.without_notes(path)].add(iri, literals, self.language)
        return dict(sorted(columns.items()))

    def _is_open(self, path: str) -> bool:
        return self.vocabulary.role(path) is Role.FACT and not self.vocabulary.is_stated(path)

    def _name_paths(self, records: Mapping[str, Links]) -> list[str]:
        """For each class whose members mostly have no name, the path that looks most like one."""
        found: Counter[str] = Counter()
        for members in _by_signature(records).values():
            unnamed = {iri: links for iri, links in members.items() if not self.vocabulary.terms(links, Role.LABEL)}
            if len(unnamed) > MOST * len(members):
                columns = self._columns(unnamed)
                scores = {path: self._score_as_name(path, column, unnamed) for path, column in columns.items()}
                best = max(scores, key=scores.__getitem__, default="")
                if scores.get(best):
                    found[best] += len(unnamed)
        # A path that mostly tells something about things with other names is a fact, whatever it is elsewhere.
        for links in records.values():
            if self.vocabulary.terms(links, Role.LABEL):
                found.subtract(
                    path for path in found.keys() & links.keys() if not lexicon.NAME.search(self._words(path))
                )
        return sorted(path for path, count in found.items() if count > 0)

    def _score_as_name(self, path: str, column: _Column, members: Mapping[str, Links]) -> float:
        """Above 0 for short text that nearly every member has once and few share, or that is called a name."""
        coverage = len(column.texts) / len(members)
        words = [self._words(step.predicate) for step in paths.steps_of(path)]
        classes = helpers.class_words(next(iter(members.values())))
        own_words = [re.sub(rf"^({'|'.join(map(re.escape, classes))}) ", "", step) for step in words]
        if all(map(lexicon.NAME.search, own_words)) and coverage >= MOST:
            return 3 + coverage - len(words) / 10
        if len(members) < MIN_MEMBERS or coverage < NEARLY_ALL or column.typed or column.distinctness < 0.8:
            return 0
        is_called_a_name = bool(lexicon.NAME_OF_SOMETHING.search(words[0]))
        if lexicon.KEY_FACT.search(words[-1]) and not is_called_a_name:  # a locality or a subject is no name
            return 0
        if not (column.is_single or is_called_a_name) or column.share(_is_name_like) < 0.8:
            return 0
        # An IRI that reads as a name is a better one than a guess, unless the two agree.
        agreement = _share(column.texts, lambda iri: _letters(name_from_iri(iri)) == _letters(column.texts[iri]))
        if _share(members, _is_readable) > MOST and agreement < MOST and not is_called_a_name:
            return 0
        return is_called_a_name + agreement + coverage * column.distinctness - len(words) / 10

    def _roles_by_behaviour(self, records: Mapping[str, Links]) -> dict[str, Role]:
        """Identifiers, time stamps and definitions, as told by their values."""
        roles = {}
        described = {iri for iri, links in records.items() if self.vocabulary.terms(links, Role.ABSTRACT)}
        for path, column in self._columns(records).items():
            if len(column.texts) < MIN_MEMBERS:
                continue
            words = self._words(paths.steps_of(path)[-1].predicate)
            if lexicon.CREATION.search(words) and column.share(_TIMESTAMP.match) > MOST:
                roles[path] = Role.BOOKKEEPING
            elif _holds_identifiers(column) and not lexicon.MEANINGFUL_CODE.search(words):
                roles[path] = Role.IDENTIFIER
            elif " " not in path and _holds_sentences(column) and _share(column.texts, described.__contains__) < MOST:
                is_common = len(column.texts) > MOST * len(self._peers(records, column.texts))
                roles |= {path: Role.ABSTRACT} if is_common else {}
        if self._comments_are_notes(records, [path for path, role in roles.items() if role is Role.ABSTRACT]):
            roles[_COMMENT] = Role.BOOKKEEPING
        return roles

    def _peers(self, records: Mapping[str, Links], members: Collection[str]) -> list[str]:
        """The records that are of the same classes as one of `members`."""
        signatures = {_signature(records[iri]) for iri in members}
        return [iri for iri, links in records.items() if _signature(links) in signatures]

    def _comments_are_notes(self, records: Mapping[str, Links], found: Sequence[str]) -> bool:
        """Where most things with a comment have a definition that says something else, comments are editors' notes."""
        definitions = [path for path in (*self.vocabulary.predicates[Role.ABSTRACT], *found) if path != _COMMENT]

        def differs(links: Links) -> bool:
            start = parse_literal(links[_COMMENT][0]).text[:20]
            others = [term for path in definitions for term in links.get(path, ())]
            return bool(others) and not any(start in parse_literal(term).text for term in others if term[0] == '"')

        commented = [links for links in records.values() if links.get(_COMMENT, " ")[0][0] == '"']
        defined = sum(not links.keys().isdisjoint(definitions) for links in records.values())
        return MIN_MEMBERS <= len(commented) < MOST * defined and _share(commented, differs) > MOST


def _share(items: Collection[Item], test: Callable[[Item], object]) -> float:
    return sum(bool(test(item)) for item in items) / max(len(items), 1)


def _signature(links: Links) -> Signature:
    return tuple(iri for iri in links.get(RDF_TYPE, ()) if is_iri(iri) and iri not in _EMPTY_CLASSES)


def _by_signature(nodes: Mapping[str, Links], by_predicates: bool = False) -> dict[Signature, dict[str, Links]]:
    """Group nodes by their classes. With `by_predicates`, those that have none are grouped by their predicates."""
    groups: dict[Signature, dict[str, Links]] = defaultdict(dict)
    for iri, links in nodes.items():
        groups[tuple(links) if by_predicates and RDF_TYPE not in links else _signature(links)][iri] = links
    return groups


def _belongs(own_predicate: str, other_predicate: str) -> bool:
    return words_of(own_predicate).endswith(" of") and words_of(other_predicate).startswith("has ")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _is_wordy(text: str) -> bool:
    """Whether a text is words, and not a number, a date, a code or an address."""
    return "://" not in text and "@" not in text and len(_letters(text)) > len(text) / 2


def _is_name_like(text: str) -> bool:
    is_code = text.isascii() and " " not in text and (text.isupper() or not text.replace("-", "").isalpha())
    is_other = is_code or _is_sentence(text) or _AMOUNT.fullmatch(text)
    return _is_wordy(text) and len(text) <= MAX_NAME_CHARACTERS and not is_other


def _is_readable(iri: str) -> bool:
    """Whether an IRI ends in a name, and not in a number or a code."""
    name = name_from_iri(iri)
    return _is_wordy(name) and not name.isupper() and not re.search(r"\d$|\d[a-z]+\d", local_name(iri))


def _is_sentence(text: str) -> bool:
    return text.endswith("。") or (text.endswith((".", "!", "?")) and text.count(" ") + 1 >= MIN_SENTENCE_WORDS)


def _holds_sentences(column: _Column) -> bool:
    is_prose = column.share(lambda text: _is_sentence(text) and _is_wordy(text)) > MOST
    return is_prose and column.is_single and column.distinctness >= 0.8


def _holds_identifiers(column: _Column) -> bool:
    """Whether each record has a code of its own. Plain numbers count only if padded, or if they end the IRI."""
    if column.distinctness < NEARLY_ALL:
        return False
    if _share(column.texts, lambda iri: column.texts[iri] == local_name(iri) and not _is_wordy(local_name(iri))) > MOST:
        return True

    def is_code(text: str) -> bool:
        has_form = " " not in text and "://" not in text and any(map(str.isdigit, text))
        return has_form and not _DATE_OR_MEASURE.fullmatch(text) and not _is_wordy(text)

    if column.typed or column.share(is_code) < NEARLY_ALL:
        return False
    return column.share(str.isdigit) < MOST or column.share(lambda text: text.startswith("0")) > 0.05
