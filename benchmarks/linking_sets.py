"""The data that linking is fitted and measured on, and the measures."""

import csv
import gzip
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from api_client.rdf import read_triples
from benchmarks.common import calibration_error, dbpedia_files, records
from benchmarks.graphs import triples_in
from models.graph.terms import is_iri, key_of, parse_literal
from models.graph.vocabulary import Role, Vocabulary
from models.linking.examples import Example
from models.linking.linker import Linker
from models.linking.linking import Text, link
from tests.support.knowledge_base import MemoryBase

LABELS_FILE = Path(__file__).with_name("linking_labels.tsv")
"""Model-labelled links from news to DBpedia and to two thesauri. A place in an institution's name counts as right."""

FOLDERS = {"news": "linking-news", "places": "linking-geo", "concepts": "linking-concepts"}

PROSE_ARTICLES = 50

FoundLink = tuple[int, int, int, str]
"""A document's number, a span's start and end, and an IRI."""


class GivenName(NamedTuple):
    text: str
    iri: str
    is_label: bool


class Accuracy(NamedTuple):
    accuracy: float
    calibration_error: float


class Spotting(NamedTuple):
    precision: float
    recall: float
    f1: float


@cache
def open_base(data: Path, name: str) -> MemoryBase:
    """Index a knowledge base: one of `FOLDERS`, `dbpedia`, or a thesaurus."""
    if name == "dbpedia":
        return MemoryBase(triples_in(dbpedia_files(data)))
    if name not in FOLDERS:
        with gzip.open(data / f"cards/{name}.ttl.gz") as stream:
            return MemoryBase(read_triples(stream, "turtle", "http://thesaurus.example/"))
    base = MemoryBase(triples_in([data / FOLDERS[name] / "kb.nt.gz"]))
    if (ranks := data / FOLDERS[name] / "name_ranks.tsv.gz").exists():
        for line in gzip.decompress(ranks.read_bytes()).decode().splitlines():
            text, iri, rank = line.split("\t")
            base.add_prior(text, iri, 1 / int(rank) ** 2)
    return base


def given_names(data: Path, name: str) -> list[GivenName]:
    """A base's labels and aliases, for other tools. They take the first of equals, so the best known come first."""
    role, names = Vocabulary().role, []
    in_links: Counter[str] = Counter()
    popularity: dict[str, float] = {}
    for subject, predicate, value in triples_in([data / FOLDERS[name] / "kb.nt.gz"]):
        if role(predicate) in (Role.LABEL, Role.ALIAS):
            names.append(GivenName(parse_literal(value).text, subject, role(predicate) is Role.LABEL))
        elif role(predicate) is Role.POPULARITY:
            popularity[subject] = float(parse_literal(value).text)
        elif is_iri(value):
            in_links[value] += 1
    return sorted(names, key=lambda name: (-in_links[name.iri], -popularity.get(name.iri, -1), not name.is_label))


def examples(data: Path, name: str, split: str, source: str | None = None) -> list[Example]:
    """Read a split. A concept's mention that has no IRI is left out, as the data set asks."""
    return [
        Example(record["text"], _answers(record["mentions"]))
        for record in records(data / FOLDERS[name] / f"{split}.jsonl.gz")
        if source in (None, record.get("source"))
    ]


def _answers(mentions: list[dict]) -> dict[tuple[int, int], list[str]]:
    answers = {}
    for mention in mentions:
        span = mention["start"], mention["end"]
        if "uri" in mention:
            answers[span] = [mention["uri"]] if mention["uri"] else []
        elif mention["uris"]:
            answers[span] = mention["uris"]
    return answers


def prose(data: Path, split: str) -> dict[str, str]:
    """The news and local news of a split, by id."""
    paths = (data / FOLDERS[name] / f"{split}.jsonl.gz" for name in ("news", "places"))
    return {record["id"]: record["text"] for path in paths for record in records(path)}


def prose_sample(data: Path) -> list[str]:
    """The ids of the test articles whose links to DBpedia are all labelled."""
    return sorted(prose(data, "test"), key=key_of)[:PROSE_ARTICLES]


def labels(base: str, split: str) -> dict[tuple[str, int, int, str], bool]:
    """Whether each labelled link is right, by its document, span and IRI."""
    with LABELS_FILE.open(encoding="utf-8") as stream:
        return {
            (row["document"], int(row["start"]), int(row["end"]), row["iri"]): row["is_right"] == "1"
            for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
            if (row["base"], row["split"]) == (base, split)
        }


def is_right(iri: str | None, answers: Collection[str]) -> bool:
    return iri in answers if iri else not answers


def on_given_mentions(linker: Linker, base: MemoryBase, tested: Sequence[Example]) -> Accuracy:
    """Accuracy with NIL."""
    linked = link([Text(example.text, list(example.answers)) for example in tested], base, linker)
    judged = [
        (is_right(found.entry and found.entry.iri, example.answers[found.span]), found.confidence)
        for example, text in zip(tested, linked, strict=True)
        for found in text
    ]
    right, confidence = np.array(judged).T
    return Accuracy(right.mean(), calibration_error(right, confidence))


def raw_links(linker: Linker, base: MemoryBase, texts: Iterable[str]) -> list[FoundLink]:
    linked = link([Text(text) for text in texts], base, linker)
    return [
        (number, *found.span, found.entry.iri) for number, text in enumerate(linked) for found in text if found.entry
    ]


def score_raw_links(found: Sequence[FoundLink], tested: Sequence[Example]) -> Spotting:
    """Micro precision, recall and F1 of exact span and IRI."""
    right = sum(iri in tested[number].answers.get((start, end), ()) for number, start, end, iri in found)
    linkable = sum(bool(iris) for example in tested for iris in example.answers.values())
    return Spotting(right / len(found), right / linkable, 2 * right / (len(found) + linkable))


def on_raw_text(linker: Linker, base: MemoryBase, tested: Sequence[Example]) -> Spotting:
    return score_raw_links(raw_links(linker, base, [example.text for example in tested]), tested)
