from models.graph import skolems
from tests.support.graphs import graph_of


def minted(text, scope="page"):
    """For each name, the IRIs that its things get."""
    graph = graph_of(text)
    iris = skolems.mint_iris(graph.outgoing, graph.incoming, graph.profile.vocabulary, scope)
    by_name = {}
    for node, iri in iris.items():
        by_name.setdefault(graph.nodes([node])[node].label, set()).add(iri)
    return by_name


def test_an_iri_outlasts_an_edit_and_stays_in_its_document():
    odile = '[] a :Person ; schema:name "Odile" ; :age {} .'
    assert minted(odile.format(40)) == minted(odile.format(41)) != minted(odile.format(40), "other")


def test_namesakes_are_one_thing_only_if_they_agree():
    found = minted(
        """:a :by [ a :Firm ; schema:name "Acme" ] . :b :by [ a :Firm ; schema:name "Acme" ] .
        [] schema:name "Odile" ; :home [ :town "Velmora" ] . [] schema:name "Odile" ; :home [ :town "Tarnwick" ] ."""
    )
    assert {name: len(iris) for name, iris in found.items()} == {"Acme": 1, "Odile": 2}


def test_notes_values_and_names_are_no_things():
    assert not minted(
        """:a :note [ a :Note ; rdfs:label "Title from cover" ] ; :address [ :town "Velmora" ] ;
        :has [ a :Property ; schema:name "colour" ; schema:value "red" ] ;
        :called [ a :Name ; schema:givenName "Odile" ] ."""
    )
