"""What typers see of an entity: hashed features in blocks. Its own types are never among them."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from models.arrays import Ints, combine, owners_of, spans, starts_of
from models.graph.description import Links
from models.graph.facts import Facts
from models.graph.profile import GraphProfile
from models.graph.terms import is_iri, key_of
from models.graph.vocabulary import Role
from models.graph.wording import name_from_iri
from models.text.words import bucket, words

MAX_CHARACTERS, MAX_PAGE_LINKS, MAX_PAIRED = 1500, 30, 12
_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）")
_FIRST_SENTENCE = re.compile(r".{0,400}?(?:(?<=[a-z)]{2})[.!?]\s|[。！？]|$)|.{400}", re.DOTALL)
_DEFINITION = re.compile(
    r"(?:\b(?:is|was|are|were|ist|war|est|es|è) (?:an?|the|eine?|une?|una)\b|是|为|為)(.{1,70})", re.DOTALL
)
_END_OF_PHRASE = re.compile(r" (?:in|of|on|by|for|from|that|which|who|with|at|based|located|and) |[,.，。]")


class Block(IntEnum):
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


class Features(NamedTuple):
    """One item for each time that an entity has a feature. A key's low four bits are its block."""

    entities: int
    owners: Ints
    keys: Ints


def block_of(keys: Ints) -> Ints:
    return keys & 15


def _tagged(block: Block, owners: Ints, keys: Ints) -> tuple[Ints, Ints]:
    return owners, combine(keys.astype(np.int64), keys, block) & ~15 | block


def text_features(block: Block, texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Words and neighbouring pairs, which in a script without spaces are characters and pairs of them."""
    return _word_features(block, [words(text) if text else () for text in texts])


def _word_features(block: Block, lists: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
    owners = owners_of(starts_of(np.fromiter(map(len, lists), np.int64, len(lists))))
    keys: Ints = np.fromiter(map(bucket, chain.from_iterable(lists)), np.int64, len(owners))
    follows = owners[1:] == owners[:-1]
    owners, keys = np.append(owners, owners[1:][follows]), np.append(keys, combine(keys[:-1], keys[1:], 1)[follows])
    return _tagged(block, owners, keys)


def extract(facts: Facts) -> Features:
    roles = {role: facts.has_role(role) for role in (Role.TYPE, Role.ABSTRACT, Role.LABEL, Role.CATEGORY)}
    rows = np.flatnonzero(~roles[Role.TYPE])
    entity, value = facts.entity[rows], facts.value[rows]
    relation_keys = np.array([key_of(f"{each.incoming} {each.predicate}") for each in facts.relations], np.int64)
    relation = relation_keys[facts.relation[rows]]
    runs = facts.run_starts[:-1][~roles[Role.TYPE][facts.run_starts[:-1]]]
    is_link = facts.node_keys[value] != 0

    count = len(facts.descriptions)
    abstracts, others, categories = ([""] * count for _ in range(3))
    is_text = np.array([term[0] == '"' and term[-1] != ">" for term in facts.terms], bool)[facts.value]
    for texts, chosen in (
        (abstracts, roles[Role.ABSTRACT]),
        (categories, roles[Role.CATEGORY]),
        (others, is_text & ~(roles[Role.ABSTRACT] | roles[Role.LABEL] | roles[Role.CATEGORY] | roles[Role.TYPE])),
    ):
        for owner, term in zip(facts.entity[chosen].tolist(), facts.value[chosen].tolist(), strict=True):
            if len(texts[owner]) < MAX_CHARACTERS:
                texts[owner] += facts.profile.value_label(facts.terms[term], facts.nodes[term])[:MAX_CHARACTERS] + " "
    names = [
        facts.profile.value_label(each.iri, node)
        for each, node in zip(facts.descriptions, facts.own_nodes, strict=True)
    ]
    return collect(
        count,
        _tagged(Block.PREDICATES, entity, relation),
        _tagged(Block.VALUES, entity[is_link], combine(relation, facts.node_keys[value], 0)[is_link]),
        *_neighbour_types(facts, rows, relation),
        _predicate_words(facts, runs),
        _predicate_pairs(facts.entity[runs], relation_keys[facts.relation[runs]]),
        text_features(Block.NAME, [f"{name} endofname" for name in names]),
        *abstract_features(abstracts),
        text_features(Block.OTHER_TEXT, others),
        text_features(Block.CATEGORIES, categories),
        text_features(Block.PAGE_LINKS, [_page_links(facts.profile, each.outgoing) for each in facts.descriptions]),
    )


def _neighbour_types(facts: Facts, rows: Ints, relation: Ints) -> list[tuple[Ints, Ints]]:
    """Each with its predicate, and with only its direction. A link to itself must not give an entity's types away."""
    entity, value = facts.entity[rows], facts.value[rows]
    starts = starts_of(np.array([len(node.types) for node in facts.nodes], np.int64))
    keys = np.fromiter((key_of(each) for node in facts.nodes for each in node.types), np.int64)
    sizes = np.diff(starts)[value] * (facts.node_keys[value] != facts.entity_keys[entity])
    owners, types = np.repeat(entity, sizes), keys[spans(starts[value], sizes)]
    direction = facts.where_relation(lambda each: each.incoming)[rows].astype(np.int64)
    return [
        _tagged(Block.NEIGHBOUR_TYPES, owners, combine(np.repeat(context, sizes), types, 0))
        for context in (relation, direction)
    ]


def _predicate_words(facts: Facts, runs: Ints) -> tuple[Ints, Ints]:
    """They join predicates that mean much the same, such as "birth place" and "place of birth"."""
    labels = [
        "" if each.incoming else label for each, label in zip(facts.relations, facts.relation_labels, strict=True)
    ]
    owners, keys = text_features(Block.PREDICATE_WORDS, labels)
    counts = np.bincount(owners, minlength=len(labels))
    sizes, firsts = counts[facts.relation[runs]], starts_of(counts)[facts.relation[runs]]
    return np.repeat(facts.entity[runs], sizes), keys[np.argsort(owners, kind="stable")][spans(firsts, sizes)]


def _predicate_pairs(owners: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Each of an entity's first `MAX_PAIRED` predicates with those before it."""
    firsts = np.searchsorted(owners, owners)
    sizes = np.arange(len(owners)) - firsts
    sizes[sizes >= MAX_PAIRED] = 0
    pairs = combine(np.repeat(keys, sizes), keys[spans(firsts, sizes)], 0)
    return _tagged(Block.PREDICATE_PAIRS, np.repeat(owners, sizes), pairs)


def _page_links(profile: GraphProfile, outgoing: Links) -> str:
    """What its page links to is bookkeeping on a card, but tells of its kind."""
    linked = [
        term for name, terms in outgoing.items() if not profile.relation(name, False) for term in terms[:MAX_PAGE_LINKS]
    ]
    return " ".join([name_from_iri(term)[:60] for term in linked if is_iri(term)])


def abstract_features(abstracts: Sequence[str]) -> list[tuple[Ints, Ints]]:
    firsts = [found[0] if text and (found := _FIRST_SENTENCE.match(_ASIDE.sub("", text))) else "" for text in abstracts]
    definitions = [found[1] if text and (found := _DEFINITION.search(text)) else "" for text in firsts]
    return [
        text_features(Block.ABSTRACT, abstracts),
        text_features(Block.FIRST_SENTENCE, firsts),
        text_features(Block.DEFINITION, definitions),
        _word_features(
            Block.HEAD, [words(_END_OF_PHRASE.split(text, 1)[0])[-2:] if text else () for text in definitions]
        ),
    ]


def collect(entities: int, *blocks: tuple[Ints, Ints]) -> Features:
    return Features(entities, *(np.concatenate(arrays) for arrays in zip(*blocks, strict=True)))


def stack(parts: Sequence[Features]) -> Features:
    firsts = starts_of(np.array([part.entities for part in parts]))
    return collect(
        int(firsts[-1]),
        *(((part.owners + first).astype(np.int32), part.keys) for part, first in zip(parts, firsts, strict=False)),
    )
