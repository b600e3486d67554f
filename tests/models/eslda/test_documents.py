import pytest

from models.eslda.documents import to_documents
from models.graph.terms import key_of
from tests.support.graphs import EX, graph_of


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
