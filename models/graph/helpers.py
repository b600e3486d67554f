"""What a single helper node says: its content, its quantity or span of time, its kind, or its list items."""

import functools
import re
from collections.abc import Iterator, Mapping

from models.graph import lexicon, paths
from models.graph.description import Links
from models.graph.prefixes import PREFIXES, expand
from models.graph.terms import Triple, is_iri, parse_literal, to_literal, to_quantity
from models.graph.vocabulary import RDF_TYPE, Role, Vocabulary
from models.graph.wording import best_label, readable_span, words_of

FIRST, REST, NIL = expand("rdf:first"), expand("rdf:rest"), expand("rdf:nil")
_MEMBER = PREFIXES["rdf"] + "_"
_NUMBER = re.compile(r'"[-+]?[\d.]+([eE][-+]?\d+)?"')
_DATE = re.compile(r'"-?\d{4}(-\d\d|")')
_WORDS = re.compile(r"[^\W\d_]{3,}(?:[_-][^\W\d_]+)*")

Content = list[tuple[str, tuple[Triple, ...]]]
"""Values, each with the triples that state it."""


def is_list(links: Links) -> bool:
    """Whether a node is a cell of an RDF list, or a container such as `rdf:Seq`."""
    return FIRST in links or _MEMBER + "1" in links


def items(head: str, known: Mapping[str, Links], limit: int) -> Iterator[tuple[str, tuple[Triple, ...]]]:
    """The first items of a list or container, in order, each with the triples that lead to it from the head."""
    for number in range(1, limit + 1):
        member = f"{_MEMBER}{number}"
        if member not in known[head]:
            break
        yield known[head][member][0], ((head, member, known[head][member][0]),)
    cell, passed = head, dict[str, Triple]()
    while FIRST in known.get(cell, ()) and cell not in passed and len(passed) < limit:
        item, rest = known[cell][FIRST][0], known[cell].get(REST, [NIL])[0]
        yield item, (*passed.values(), (cell, FIRST, item))
        passed[cell] = (cell, REST, rest)
        cell = rest


def content(vocabulary: Vocabulary, helper: str, links: Links) -> Content:
    """All that a helper stands for, if it only wraps a text or a quantity."""
    if quantity := _quantity(vocabulary, helper, links):
        return quantity
    literal = [predicate for predicate, terms in links.items() if terms[0][0] == '"']
    holders = [predicate for predicate in literal if predicate in vocabulary.standards.contents]
    if not holders and not vocabulary.terms(links, Role.LABEL):
        holders = [predicate for predicate in literal if lexicon.CONTENT.search(words_of(predicate))]
        if not holders and is_name_node(links):
            holders = literal
        others = (predicate for predicate in links if predicate not in (RDF_TYPE, *holders))
        if len(holders) > 1 or any(links[other][0][0] != '"' and not is_note(vocabulary, other) for other in others):
            return []
    return [(term, ((helper, holder, term),)) for holder in holders[:1] for term in links[holder] if term[0] == '"']


def _quantity(vocabulary: Vocabulary, helper: str, links: Links) -> Content:
    units = [predicate for predicate in links if lexicon.UNIT.search(words_of(predicate))]
    amounts = [
        predicate
        for predicate, terms in (links.items() if units else ())
        if _NUMBER.match(terms[0]) and lexicon.AMOUNT.search(words_of(predicate))
    ]
    if len(amounts) != 1 or links[units[-1]][0][0] == "_":
        return []
    amount, unit = links[amounts[0]][0], links[units[-1]][0]
    triples = ((helper, amounts[0], amount),)
    if unit[0] == '"':
        text = parse_literal(unit).text
        unit = paths.text_note(vocabulary.standards.units.get(text, text))
    return [(to_quantity(parse_literal(amount).text, unit), triples)]


def span(helper: str, links: Links, language: str) -> tuple[str, tuple[Triple, ...]] | None:
    """A helper that has nothing but a first and a last date, as one value."""
    dates = {predicate: terms[0] for predicate, terms in links.items() if _DATE.match(terms[0])}
    if not dates or links.keys() - dates.keys() - {RDF_TYPE}:
        return None
    # CIDOC CRM has a "begin of the end", so the first of the words decides.
    sides = {predicate: words_of(predicate).split(" of ")[0] for predicate in dates}
    starts = [(term, predicate) for predicate, term in dates.items() if lexicon.START.search(sides[predicate])]
    ends = [(term, predicate) for predicate, term in dates.items() if lexicon.END.search(sides[predicate])]
    if not (starts and ends):
        return None
    (start, start_predicate), (end, end_predicate) = min(starts), max(ends)
    triples = ((helper, start_predicate, start), (helper, end_predicate, end))
    return to_literal(readable_span(start, end, language)), triples


def is_note(vocabulary: Vocabulary, predicate: str) -> bool:
    """Whether a helper's predicate says what the helper is, and so belongs in the label of its facts."""
    return predicate in vocabulary.standards.role_links or bool(_note_mark(predicate))


@functools.lru_cache(maxsize=20_000)
def _note_mark(predicate: str) -> str:
    words = words_of(predicate)
    if lexicon.ROLE.search(words):
        return paths.ROLE_MARK
    is_kind = lexicon.KIND.search(words) and predicate != RDF_TYPE and not words.endswith(("media type", "mime type"))
    return paths.KIND_MARK if is_kind else ""


def notes(vocabulary: Vocabulary, record: str, helper: str, links: Links) -> tuple[str, ...]:
    """The notes for a path through a helper: its role, its kinds, the word that ends its IRI, and its class."""
    found = []
    for predicate, terms in links.items():
        mark = paths.ROLE_MARK if predicate in vocabulary.standards.role_links else _note_mark(predicate)
        if mark and terms[0][0] != "_":
            found.append(mark + (terms[0] if is_iri(terms[0]) else paths.text_note(parse_literal(terms[0]).text)))
    last_word = helper.replace("#", "/").rpartition("/")[2]
    if is_under(helper, record) and _WORDS.fullmatch(last_word):
        found.append(paths.KIND_MARK + paths.text_note(last_word.replace("_", " ").replace("-", " ")))
    classes = list(filter(is_iri, links.get(RDF_TYPE, ())))
    if classes and not found:
        found.append(paths.KIND_MARK + classes[-1])
    return tuple(found)


def name_as_note(vocabulary: Vocabulary, language: str, links: Links, values: Content) -> tuple[str, ...]:
    """In a pair of a name and a value, such as "colour" and "red", the name is the fact's role."""
    name = best_label(vocabulary.terms(links, Role.LABEL), language)
    value = parse_literal(values[0][0]).text
    is_other = any(map(str.isalpha, name)) and value not in name and name not in value
    return (paths.ROLE_MARK + paths.text_note(name),) if is_other else ()


def role_by_kind(vocabulary: Vocabulary, links: Links) -> Role | None:
    """The role that a helper's class or kind gives its text: an identifier, an alias or a description."""
    kinds = {term for predicate, terms in links.items() if is_note(vocabulary, predicate) for term in terms}
    kinds.update(links.get(RDF_TYPE, ()))
    for role, stated in vocabulary.standards.kinds.items():
        if not kinds.isdisjoint(stated):
            return Role(role)
    words = class_words(links)
    if any(map(lexicon.IDENTIFIER.search, words)):
        return Role.IDENTIFIER
    return Role.ALIAS if any(map(lexicon.ALIAS.search, words)) else None


def is_name_node(links: Links) -> bool:
    """Whether a node's class calls it a name, a title or the like."""
    return any(map(lexicon.NAME.search, class_words(links)))


def class_words(links: Links) -> list[str]:
    """The name of each of a node's classes, in lower-case words."""
    return [words_of(iri) for iri in links.get(RDF_TYPE, ()) if is_iri(iri)]


def is_under(iri: str, owner: str) -> bool:
    """Whether an IRI extends another, as `object/1/title` does `object/1`."""
    return iri.startswith(owner) and iri[len(owner) :].startswith(("/", "#", "__"))
