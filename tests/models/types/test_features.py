from benchmarks.graphs import MemoryGraph
from models.graph.vocabulary import expand
from models.types.features import Block, block_of, extract_features

A = "http://a.example/"


def test_a_link_to_itself_does_not_give_the_type_away():
    graph = MemoryGraph([(A + "x", expand("rdf:type"), A + "Poet"), (A + "x", A + "knows", A + "x")])
    assert Block.NEIGHBOUR_TYPES not in block_of(extract_features(graph.facts([A + "x"])).keys)


def test_features_do_not_depend_on_the_batch():
    graph = MemoryGraph(
        [
            *(
                (A + name, A + predicate, A + "z")
                for name in "xy"
                for predicate in (f"{name}Place", "bornIn", "worksAt")
            ),
            (A + "y", expand("rdfs:comment"), '"Y (born 1900) is a lyric poet from Z."'),
            (A + "z", expand("rdf:type"), A + "Town"),
        ]
    )
    alone, together = (
        extract_features(graph.facts([A + "y"])),
        extract_features(graph.facts([A + "x", A + "y", A + "z"])),
    )
    assert sorted(alone.keys) == sorted(together.keys[together.owners == 1])
    assert {Block.HEAD, Block.PREDICATE_WORDS, Block.PREDICATE_PAIRS} <= set(block_of(alone.keys))
