from models.graph.vocabulary import Role, Vocabulary, expand
from tests.support.graphs import EX, graph_of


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


def test_a_deprecated_term_leads_to_its_replacement():
    graph = graph_of(
        ":old owl:deprecated true ; dct:isReplacedBy :new . :gone owl:deprecated true . :new dct:isReplacedBy :next ."
    )
    redirects = {iri: graph.profile.vocabulary.redirect(iri, links) for iri, links in graph.outgoing.items()}
    assert redirects == {EX + "old": EX + "new", EX + "gone": None, EX + "new": None}
    assert graph.entities() == [EX + "new"]
