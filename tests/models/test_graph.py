import io

import pytest

from api_client.rdf import read_triples
from benchmarks.graphs import MemoryGraph
from models.eslda.documents import to_documents
from models.graph import wording
from models.graph.terms import key_of
from models.graph.vocabulary import Role, Vocabulary, expand
from tests.support.graphs import EX, PREFIXES


def graph_of(text):
    return MemoryGraph(read_triples(io.BytesIO((PREFIXES + text).encode()), "turtle", EX))


@pytest.mark.parametrize(
    ("text", "datatype", "readable"),
    [
        ("1867-11-07", "date", "7 November 1867"),
        ("1871-01-01T00:00:00Z", "dateTime", "1871"),
        ("2001-02-03T04:05:06Z", "dateTime", "3 February 2001 04:05 UTC"),
        ("-0212", "gYear", "212 BCE"),
        ("1999-13-01", "date", "1999-13-01"),
        ("1.0755e+09", "double", "1,075,500,000"),
        ("410000", "integer", "410,000"),
        ("1999", "integer", "1999"),
        ("00042", "integer", "00042"),
        ("tall", "double", "tall"),
    ],
)
def test_readable_literals(text, datatype, readable):
    assert wording.readable_literal(f'"{text}"^^<{expand("xsd:" + datatype)}>', "en") == readable


def test_names_where_there_is_no_label():
    assert wording.words_from_iri(expand("dbo:birthPlace")) == "birth place"
    assert wording.name_from_iri(expand("dbr:AC/DC_%3F")) == "AC/DC ?"
    assert wording.name_from_iri("https://www.kb.example/") == "kb.example"


def test_what_is_an_entity():
    graph = graph_of(
        ":a :p :b . :C a owl:Class . :p rdfs:range :C . _:x :p 1 . :old owl:sameAs :a ."
        ":linked owl:sameAs <http://other.example/a> ."
    )
    assert sorted(graph.entities()) == [EX + "a", EX + "linked"]


def test_the_profile_can_be_extended():
    vocabulary = Vocabulary({Role.LABEL: [EX + "title"], Role.FACT: ["owl:sameAs"]})
    assert vocabulary.predicates[Role.LABEL][0] == EX + "title"
    assert not vocabulary.is_bookkeeping(expand("owl:sameAs"))


@pytest.mark.parametrize(
    ("augmentation", "tokens"),
    [
        ("none", [("b", 1, 2), ("c", 1, 1)]),
        ("repeat", [("b", 3, 2), ("c", 2, 1)]),
        ("categories", [("b", 1, 2), ("x", 1, 1), ("y", 1, 1), ("c", 1, 1), ("Kind", 1, 1)]),
    ],
)
def test_augmentations(augmentation, tokens):
    graph = graph_of(":a a :A ; :p :b, :c, 'text' ; owl:sameAs :d . :b dct:subject :x, :y ; a :Kind . :c a :Kind .")
    documents = to_documents(graph.facts([EX + "a"]), augmentation)
    assert documents.topics == ["p"]
    assert list(zip(documents.words, documents.weights, documents.priors, strict=True)) == [
        (key_of(EX + name), *rest) for name, *rest in tokens
    ]
