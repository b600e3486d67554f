import pytest

from models.graph.vocabulary import Role, Vocabulary
from tests.support.graphs import EX, graph_of, library

SHIPS = ["Grey Heron", "Tern", "Marigold", "North Star", "Kittiwake", "Amity"]


def register(template):
    """A graph in a vocabulary that no standard knows, with the template filled in for each ship."""
    return graph_of("\n".join(template.format(n=n, name=name) for n, name in enumerate(SHIPS)))


def roles(graph):
    return {
        role: [path.replace(EX, "") for path in found]
        for role, found in graph.profile.vocabulary.conventions.roles.items()
    }


def test_roles_are_told_by_their_values():
    graph = register(
        """:s{n} a :Schiff ; :kennung "HH-00{n}7" ; :bez "{name}" ; :hafen "Velmora" ; :tonnen 4{n}0 ;
        :text "The {name} carried salt along the coast for many years." ; :created "2020-01-0{n}T10:11:12" ."""
    )
    assert roles(graph) == {
        Role.LABEL: ["bez"],
        Role.ABSTRACT: ["text"],
        Role.IDENTIFIER: ["kennung"],
        Role.BOOKKEEPING: ["created"],
    }


@pytest.mark.parametrize("helper", ["<s{n}/stapellauf>", ":x8f{n}"])
def test_nodes_without_a_name_that_one_record_reaches_are_helpers(helper):
    graph = register(
        f':s{{n}} a :Schiff ; rdfs:label "{{name}}" ; :bau {helper} . {helper} a :Bau ; :werft :yard ; :jahr 19{{n}}0 .'
    )
    assert graph.profile.vocabulary.conventions.helpers == [EX + "Bau"]
    assert sorted(graph.entities()) == [f"{EX}s{n}" for n in range(6)]
    assert ("bau/werft", EX + "yard") in {
        (facts.relations[relation].name, facts.terms[value])
        for facts in [graph.facts([EX + "s0"])]
        for relation, value in zip(facts.relation, facts.value, strict=True)
    }


@pytest.mark.parametrize(
    "template",
    [
        ':s{n} a :Ship ; rdfs:label "{name}" ; :master :m{n} . :m{n} a :Person ; rdfs:label "Oxlade {n}" .',
        ':s{n} a :Ship ; rdfs:label "{name}" ; :port :x1 . :x1 a :Port ; :berths 3 .',
        ":s{n} a :Ship ; :follows :s{n}0 . :s{n}0 a :Ship ; :masts 2 .",
        ':s{n} a :Ship ; rdfs:label "{name}" ; :log <s{n}/log> . <s{n}/log> a :Book ; rdfs:label "Voyage to Ostmere" .',
    ],
    ids=["named", "shared", "peers", "named under the record"],
)
def test_what_is_no_helper(template):
    assert register(template).profile.vocabulary.conventions.helpers == []


def test_a_class_that_records_share_with_helpers_marks_nothing():
    graph = register(
        ':s{n} a :Thing, :Ship ; rdfs:label "{name}" ; :p <s{n}/a>, <s{n}/b> . '
        "<s{n}/a> a :Thing, :Part . <s{n}/b> a :Thing, :Part ."
    )
    assert graph.profile.vocabulary.conventions.helpers == [EX + "Part"]


def test_a_plain_graph_has_no_conventions():
    assert graph_of(library(30)).profile.vocabulary.conventions == Vocabulary().conventions


def test_classes_are_entities_only_where_they_are_the_content():
    terms = ':A a owl:Class ; rdfs:label "fever" . :B a owl:Class ; rdfs:label "hay fever" ; rdfs:subClassOf :A .'
    assert sorted(graph_of(terms).entities()) == [EX + "A", EX + "B"]
    assert graph_of(terms + ":case a :B .").entities() == [EX + "case"]


def test_the_instance_of_property_of_any_wikibase_gives_types():
    graph = graph_of('<entity/Q7> <prop/direct/P1> <entity/Q2> . <entity/P1> rdfs:label "instance of"@en .')
    assert graph.entities() == [EX + "entity/Q7"]
    assert graph.facts(graph.entities()).own_nodes[0].types == (EX + "entity/Q2",)
