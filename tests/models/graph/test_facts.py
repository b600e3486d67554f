from tests.support.graphs import EX, graph_of


def test_the_checksum_knows_which_neighbour_has_which_label():
    def checksum(first, second):
        graph = graph_of(f':a :p :b, :c . :b rdfs:label "{first}" . :c rdfs:label "{second}" .')
        return graph.facts([EX + "a"]).neighbour_checksums()

    assert checksum("One", "Two") == checksum("One", "Two")
    assert checksum("One", "Two") != checksum("Two", "One")
