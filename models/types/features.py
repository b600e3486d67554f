"""What typers see of an entity: hashed features in blocks. Its own types are never among them."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Ints, combine, owners_of, spans, starts_of
from models.graph.description import Links
from models.graph.facts import Facts
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, key_of
from models.graph.vocabulary import Role
from models.graph.wording import name_from_iri
from models.text.words import bucket, words

# These bound the features of one entity. Stored typers were fitted under them.
MAX_CHARACTERS = 1500
MAX_PAGE_LINKS = 30
MAX_PAIRED_PREDICATES = 12

BLOCK_SLOTS = 16
"""A key's low four bits are its block."""

_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）")
_FIRST_SENTENCE = re.compile(r".{0,400}?(?:(?<=[a-z)]{2})[.!?]\s|[。！？]|$)|.{400}", re.DOTALL)
_DEFINITION = re.compile(
    r"(?:\b(?:is|was|are|were|ist|war|est|es|è) (?:an?|the|eine?|une?|una)\b|是|为|為)(.{1,70})", re.DOTALL
)
_END_OF_PHRASE = re.compile(r" (?:in|of|on|by|for|from|that|which|who|with|at|based|located|and) |[,.，。]")


class Block(IntEnum):
    """A kind of feature. The numbers are part of the keys in stored typers."""

    PREDICATES = 0
    VALUES = 1
    NEIGHBOUR_TYPES = 2
    NAME = 3
    ABSTRACT = 4
    FIRST_SENTENCE = 5
    DEFINITION = 6
    OTHER_TEXT = 7
    CATEGORIES = 8
    PAGE_LINKS = 9
    HEAD = 10
    """The last words of the definition's first phrase: "rock band" in "is an English rock band from Leeds"."""
    PREDICATE_WORDS = 11
    PREDICATE_PAIRS = 12


class Occurrences(NamedTuple):
    """The features of one block, with an item for each time that an entity has one."""

    owners: Ints
    keys: Ints


class Features(NamedTuple):
    """The features of a batch of entities, with an item for each time that an entity has one."""

    entities: int
    owners: Ints
    keys: Ints


def block_of(keys: Ints) -> Ints:
    return keys & (BLOCK_SLOTS - 1)


def extract_features(facts: Facts) -> Features:
    """Return the features of each entity. They do not depend on the other entities of the batch."""
    is_type = facts.has_role(Role.TYPE)
    rows = np.flatnonzero(~is_type)
    entity, value = facts.entity[rows], facts.value[rows]
    relation_keys = np.array(
        [key_of(f"{relation.incoming} {relation.predicate}") for relation in facts.relations], np.int64
    )
    relation = relation_keys[facts.relation[rows]]
    is_link = facts.node_keys[value] != 0
    first_rows = facts.run_starts[:-1]  # one for each relation of each entity
    first_rows = first_rows[~is_type[first_rows]]

    is_abstract, is_category = facts.has_role(Role.ABSTRACT), facts.has_role(Role.CATEGORY)
    is_text = np.array([term[0] == '"' and term[-1] != ">" for term in facts.terms], bool)[facts.value]
    is_other_text = is_text & ~(is_abstract | is_category | is_type | facts.has_role(Role.LABEL))
    names = [
        facts.profile.value_label(description.iri, node)
        for description, node in zip(facts.descriptions, facts.own_nodes, strict=True)
    ]
    page_links = [_page_links(facts.profile, description.outgoing) for description in facts.descriptions]
    return collect(
        len(facts.descriptions),
        _in_block(Block.PREDICATES, entity, relation),
        _in_block(Block.VALUES, entity[is_link], combine(relation, facts.node_keys[value], 0)[is_link]),
        *_neighbour_types(facts, rows, relation),
        _predicate_words(facts, first_rows),
        _predicate_pairs(facts.entity[first_rows], relation_keys[facts.relation[first_rows]]),
        # The marker makes a feature of a name's last word, which often says what the thing is.
        text_features(Block.NAME, [f"{name} endofname" for name in names]),
        *abstract_features(_joined_texts(facts, is_abstract)),
        text_features(Block.OTHER_TEXT, _joined_texts(facts, is_other_text)),
        text_features(Block.CATEGORIES, _joined_texts(facts, is_category)),
        text_features(Block.PAGE_LINKS, page_links),
    )


def text_features(block: Block, texts: Sequence[str]) -> Occurrences:
    """Return each text's words and pairs of words. In a script without spaces, a character is a word."""
    return _word_features(block, [words(text) if text else () for text in texts])


def abstract_features(abstracts: Sequence[str]) -> list[Occurrences]:
    """Return the features of each abstract, of its first sentence, and of the definition in that sentence."""
    first_sentences = [_first_sentence(abstract) for abstract in abstracts]
    definitions = [_definition(sentence) for sentence in first_sentences]
    heads = [words(_END_OF_PHRASE.split(definition, 1)[0])[-2:] if definition else () for definition in definitions]
    return [
        text_features(Block.ABSTRACT, abstracts),
        text_features(Block.FIRST_SENTENCE, first_sentences),
        text_features(Block.DEFINITION, definitions),
        _word_features(Block.HEAD, heads),
    ]


def collect(entities: int, *blocks: Occurrences) -> Features:
    """Join blocks of features of the same entities."""
    owners, keys = [block.owners for block in blocks], [block.keys for block in blocks]
    return Features(entities, np.concatenate(owners), np.concatenate(keys))


def stack_features(batches: Sequence[Features]) -> Features:
    """Join the features of several batches, numbering their entities one batch after another."""
    starts = starts_of(np.array([batch.entities for batch in batches], np.int64))
    renumbered = [
        Occurrences((batch.owners + start).astype(np.int32), batch.keys)
        for batch, start in zip(batches, starts[:-1], strict=True)
    ]
    nothing = Occurrences(np.zeros(0, np.int32), np.zeros(0, np.int64))
    return collect(int(starts[-1]), nothing, *renumbered)


def _in_block(block: Block, owners: Ints, keys: Ints) -> Occurrences:
    hashed = combine(keys.astype(np.int64), keys, block)
    return Occurrences(owners, hashed - block_of(hashed) + block)


def _word_features(block: Block, texts: Sequence[Sequence[str]]) -> Occurrences:
    owners = owners_of(starts_of(np.fromiter(map(len, texts), np.int64, len(texts))))
    keys: Ints = np.fromiter(map(bucket, chain.from_iterable(texts)), np.int64, len(owners))
    in_one_text = owners[1:] == owners[:-1]
    pair_keys = combine(keys[:-1], keys[1:], 1)[in_one_text]
    return _in_block(block, np.append(owners, owners[1:][in_one_text]), np.append(keys, pair_keys))


def _joined_texts(facts: Facts, is_chosen: Flags) -> list[str]:
    """Each entity's chosen values as one text."""
    texts = [""] * len(facts.descriptions)
    for entity, value in zip(facts.entity[is_chosen].tolist(), facts.value[is_chosen].tolist(), strict=True):
        if len(texts[entity]) < MAX_CHARACTERS:
            texts[entity] += facts.profile.value_label(facts.terms[value], facts.nodes[value])[:MAX_CHARACTERS] + " "
    return texts


def _first_sentence(abstract: str) -> str:
    found = _FIRST_SENTENCE.match(_ASIDE.sub("", abstract)) if abstract else None
    return found[0] if found else ""


def _definition(sentence: str) -> str:
    found = _DEFINITION.search(sentence) if sentence else None
    return found[1] if found else ""


def _neighbour_types(facts: Facts, rows: Ints, relation: Ints) -> list[Occurrences]:
    """The types of an entity's neighbours, once with the predicate and once with only its direction."""
    entity, value = facts.entity[rows], facts.value[rows]
    starts = starts_of(np.array([len(node.types) for node in facts.nodes], np.int64))
    type_keys = np.fromiter((key_of(iri) for node in facts.nodes for iri in node.types), np.int64)
    is_itself = facts.node_keys[value] == facts.entity_keys[entity]  # such a link would give its own types away
    sizes = np.where(is_itself, 0, np.diff(starts)[value])
    owners, types = np.repeat(entity, sizes), type_keys[spans(starts[value], sizes)]
    direction = facts.where_relation(lambda relation: relation.incoming)[rows].astype(np.int64)
    return [
        _in_block(Block.NEIGHBOUR_TYPES, owners, combine(np.repeat(context, sizes), types, 0))
        for context in (relation, direction)
    ]


def _predicate_words(facts: Facts, first_rows: Ints) -> Occurrences:
    """The words of an entity's predicates, which join such near-synonyms as "birth place" and "place of birth"."""
    labels = [
        "" if relation.incoming else label
        for relation, label in zip(facts.relations, facts.relation_labels, strict=True)
    ]
    relations, keys = text_features(Block.PREDICATE_WORDS, labels)
    keys = keys[np.argsort(relations, kind="stable")]
    counts = np.bincount(relations, minlength=len(labels))
    used = facts.relation[first_rows]
    owners = np.repeat(facts.entity[first_rows], counts[used])
    return Occurrences(owners, keys[spans(starts_of(counts)[used], counts[used])])


def _predicate_pairs(owners: Ints, keys: Ints) -> Occurrences:
    """Each of an entity's first predicates, paired with those before it."""
    firsts = np.searchsorted(owners, owners)
    earlier = np.arange(len(owners)) - firsts
    earlier[earlier >= MAX_PAIRED_PREDICATES] = 0
    pairs = combine(np.repeat(keys, earlier), keys[spans(firsts, earlier)], 0)
    return _in_block(Block.PREDICATE_PAIRS, np.repeat(owners, earlier), pairs)


def _page_links(profile: GraphProfile, outgoing: Links) -> str:
    """The names of what an entity's page links to. A card leaves these links out, but they hint at its class."""
    linked = [
        term
        for predicate, terms in outgoing.items()
        if profile.relation(predicate, False) is None
        for term in terms[:MAX_PAGE_LINKS]
    ]
    return " ".join([name_from_iri(term)[:60] for term in linked if is_iri(term)])
