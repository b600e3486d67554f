import random

import pytest

from models.graph import records
from models.graph.memory import MemoryGraph, network_of_records
from models.graph.profile import GraphProfile
from models.graph.vocabulary import Vocabulary
from tests.support.graphs import EX, graph_of

MORE_PREFIXES = """
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix crm: <http://www.cidoc-crm.org/cidoc-crm/> .
@prefix aat: <http://vocab.getty.edu/aat/> .
@prefix bf: <http://id.loc.gov/ontologies/bibframe/> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix wikibase: <http://wikiba.se/ontology#> .
"""


def read(text, name="a"):
    """The name and the facts of one record, as a reader sees them."""
    facts = graph_of(MORE_PREFIXES + text).facts([name if ":" in name else EX + name])
    pairs = zip(facts.relation, facts.value, strict=True)
    shown = {
        (facts.relation_labels[relation], facts.profile.value_label(facts.terms[value], facts.nodes[value]))
        for relation, value in pairs
        if facts.relations[relation].role not in ("label", "type", "identifier")
    }
    return facts.names[0], shown


ARTWORK = """
:a a crm:E22_Human-Made_Object ; crm:P108i_was_produced_by :made ;
    crm:P1_is_identified_by [ a crm:E42_Identifier ; crm:P190_has_symbolic_content "17" ], :title ;
    crm:P67i_is_referred_to_by [ crm:P2_has_type aat:300264237 ; rdf:value "Oil on canvas" ] .
:title a crm:E41_Appellation ; crm:P190_has_symbolic_content "Low Tide" .
:made a crm:E12_Production ; rdfs:label "Making of Low Tide" ; crm:P14_carried_out_by :ilsa ; crm:P108_has_produced :a ;
    crm:P4_has_time-span [ crm:P82a_begin_of_the_begin "1903-01-01"^^xsd:date ;
        crm:P82b_end_of_the_end "1903-12-31"^^xsd:date ] .
:ilsa rdfs:label "Ilsa Brennock" .
"""


def test_an_artwork_in_cidoc_crm():
    assert read(ARTWORK) == ("Low Tide", {("creator", "Ilsa Brennock"), ("date", "1903"), ("medium", "Oil on canvas")})


def test_a_path_is_seen_from_its_far_end_too():
    assert read(ARTWORK, "ilsa") == ("Ilsa Brennock", {("creator of", "Low Tide")})


def test_a_trail_holds_the_triples_as_stated():
    (record,) = graph_of(MORE_PREFIXES + ARTWORK).records([EX + "a"])
    (trail,) = (trail for (_, _, value), trail in record.trails.items() if value == EX + "ilsa")
    assert [(subject, value) for subject, _, value in trail.triples] == [
        (EX + "a", EX + "made"),
        (EX + "made", EX + "ilsa"),
    ]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (':founder [ a :Person ; schema:name "Ansa" ; :age 40 ]', {("founder", "Ansa")}),
        (':founder [ schema:givenName "Ansa" ; schema:familyName "Ketterly" ]', {("founder", "Ansa Ketterly")}),
        (
            ':publication [ :place "Ostmere" ; :year "1904" ]',
            {("publication place", "Ostmere"), ("publication year", "1904")},
        ),
        (":authors ( :b :c )", {("authors", "b"), ("authors", "c")}),
        (":authors [ a rdf:Seq ; rdf:_1 :b ; rdf:_2 :c ]", {("authors", "b"), ("authors", "c")}),
        ('schema:height [ schema:value 21.5 ; schema:unitCode "CMT" ]', {("height", "21.5 cm")}),
        (':mass [ :numericValue 3 ; :unit :u1 ] . :u1 rdfs:label "tonne"', {("mass", "3 tonne")}),
        ('schema:additionalProperty [ schema:name "colour" ; schema:value "red" ]', {("colour", "red")}),
        ('bf:contribution [ bf:agent :b ; bf:role :ill ] . :ill rdfs:label "illustrator"', {("illustrator", "b")}),
        (
            ':hasEvent [ a :Birth ; :date "1900" ], [ a :Death ; :date "1950" ]',
            {("birth date", "1900"), ("death date", "1950")},
        ),
        ("rdfs:subClassOf [ owl:onProperty :partOf ; owl:someValuesFrom :b ]", {("part of", "b")}),
        (':adminMetadata [ :agent "cataloguer 7" ] ; :size 3', {("size", "3")}),
    ],
)
def test_what_helpers_say(text, facts):
    assert read(f":a {text} .")[1] == facts


@pytest.mark.parametrize(
    "text",
    [
        ':a xl:prefLabel :l . :l xl:literalForm "Low Tide"@en',
        ':a bf:title [ a bf:VariantTitle ; bf:mainTitle "Ebb" ], [ a bf:Title ; bf:mainTitle "Low Tide" ]',
        ':a schema:givenName "Low" ; schema:familyName "Tide"',
        ':a :hasName :n1 . :n1 a :Name ; :spelling "Low Tide"',
        ':a :heading "Low Tide" . :heading rdfs:subPropertyOf rdfs:label',
        ':a :p1 "Low Tide" . :p1 rdfs:label "title"',
    ],
)
def test_a_record_and_its_neighbours_agree_on_its_name(text):
    graph = f"{text} . :b :cites :a ."
    assert read(graph)[0] == "Low Tide"
    assert read(graph, "b")[1] == {("cites", "Low Tide")}


@pytest.mark.parametrize(
    ("value", "detail", "shown"),
    [
        ('"1952-03-01T00:00:00Z"^^xsd:dateTime', "wikibase:timePrecision 10", "March 1952"),
        ('"1952-01-01T00:00:00Z"^^xsd:dateTime', "wikibase:timePrecision 11", "1 January 1952"),
        ('"-0043-01-01T00:00:00Z"^^xsd:dateTime', "wikibase:timePrecision 9", "44 BCE"),
        ('"+1.96"^^xsd:decimal', "wikibase:quantityUnit <entity/Q2>", "1.96 metre"),
    ],
)
def test_a_wikibase_statement_gives_precision_and_unit(value, detail, shown):
    graph = f"""<entity/Q1> <prop/direct/P5> {value} ; <prop/P5> <entity/statement/Q1-a> ; a <prop/novalue/P9> .
        <entity/statement/Q1-a> a wikibase:BestRank ; <prop/statement/P5> {value} ; <prop/statement/value/P5> :v .
        :v {detail} . <entity/P5> rdfs:label "measured" . <entity/Q2> rdfs:label "metre" ."""
    assert read(graph, EX + "entity/Q1")[1] == {("measured", shown)}


def test_parsing_again_gives_the_same_record():
    assert graph_of(MORE_PREFIXES + ARTWORK).records([EX + "a"]) == graph_of(MORE_PREFIXES + ARTWORK).records(
        [EX + "a"]
    )


RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
TANGLES = {
    "deep": [(f"_:n{n}", EX + "p", f"_:n{n + 1}") for n in range(20_000)],
    "wide": [
        triple for n in range(1, 20_000) for triple in (("_:n0", EX + "p", f"_:n{n}"), (f"_:n{n}", EX + "q", EX + "b"))
    ],
    "complete": [(f"_:n{n}", EX + "p", end) for n in range(60) for end in (EX + "b", *(f"_:n{m}" for m in range(60)))],
    "circular list": [("_:n0", RDF + "first", EX + "b"), ("_:n0", RDF + "rest", "_:n0")],
    "long list": [
        triple
        for n in range(20_000)
        for triple in ((f"_:n{n}", RDF + "first", f'"{n}"'), (f"_:n{n}", RDF + "rest", f"_:n{n + 1}"))
    ],
}


@pytest.mark.parametrize("shape", TANGLES)
def test_tangled_helpers_give_a_bounded_record(shape):
    graph = MemoryGraph([(EX + "a", EX + "p", "_:n0"), *TANGLES[shape]])
    for record in graph.records([EX + "a", EX + "b"]):
        assert len(record.trails) <= records.MAX_HELPERS
        assert all(len(trail.triples) <= records.MAX_DEPTH + records.MAX_LIST_ITEMS for trail in record.trails.values())


@pytest.mark.parametrize("seed", range(30))
def test_a_record_does_not_depend_on_its_batch_and_its_trails_are_stated(seed):
    chance = random.Random(seed)
    nodes = [f"{EX}e{n}" for n in range(4)] + [f"_:h{n}" for n in range(7)]
    predicates = [EX + "p", EX + "q", RDF + "first", RDF + "rest", RDF + "value", "http://schema.org/name"]
    triples = {
        (chance.choice(nodes), chance.choice(predicates), chance.choice([*nodes, '"x"', '"y"'])) for _ in range(25)
    }
    graph = MemoryGraph(triples)
    together = graph.records(nodes[:4])
    assert together == [graph.records([iri])[0] for iri in nodes[:4]]

    def unlabelled(triple):
        return tuple("_" if term[0] == "_" else term for term in triple)

    stated = set(map(unlabelled, triples))
    assert all(
        unlabelled(step) in stated for record in together for trail in record.trails.values() for step in trail.triples
    )


def test_a_network_has_records_and_no_helpers():
    graph = graph_of(MORE_PREFIXES + ARTWORK)
    network = network_of_records(graph.outgoing, GraphProfile(Vocabulary(), "en"))
    assert sorted(network.outgoing) == [EX + "a", EX + "ilsa"]
    assert network.names(EX + "a") == ["Low Tide"]
    assert network.adjacency()[network.numbers[EX + "a"], network.numbers[EX + "ilsa"]] == 1
