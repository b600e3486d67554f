"""What `ranked` and the selection together put on a card."""

import numpy as np
import pytest

from models.graph.frequencies import count_frequencies
from models.summaries import heading, ranked
from models.summaries.selection import Preferences, choose, to_lines
from models.summaries.summarizer import Evidence
from models.summaries.values import describe_values
from tests.support.graphs import EX, graph_of


def card(text, k=5, standalone=False, preferences=()):
    graph = graph_of(text)
    facts = graph.facts([EX + "a"])
    nothing = np.zeros(len(facts.value))
    frequencies = count_frequencies(graph.facts(graph.entities(), with_incoming=False))
    evidence = Evidence(nothing, nothing, frequencies, describe_values(facts), standalone=standalone)
    ranking = ranked.SUMMARIZER.rank(facts, evidence)
    return to_lines(
        facts, evidence.values, ranking, choose(facts, evidence.values, ranking, k, preferences, standalone)
    )[0]


def shown(text, **options):
    return [(line.predicate_label, line.value_label) for line in card(text, **options)]


HEADED = ':a a :Ship ; rdfs:label "Tern" ; dct:description "A ketch." ; :shipId "7" ; :calledAt "Tern" ; :masts 2 .'


def test_facts_leave_out_the_heading_and_identifiers():
    assert shown(HEADED) == [("masts", "2")]
    assert {("type", "Ship"), ("masts", "2")} < set(shown(HEADED, standalone=True))
    assert shown(HEADED, preferences=[Preferences(pinned=[EX + "shipId"])])[0] == ("ship id", "7")


@pytest.mark.parametrize(
    "evidence",
    [
        ':a dct:description "A composer and harpist."',
        ":a :honour :composer_of_the_year",
        ":b :job :composer . :c :job :composer",
    ],
    ids=["its text", "its other facts", "the graph"],
)
def test_the_value_that_stands_for_several_is_borne_out(evidence):
    lines = card(
        f":a :job :archivist, :composer, :harpist, :teacher . {evidence} .",
        k=1,
        preferences=[Preferences([EX + "job"])],
    )
    assert [(line.value_label, line.other_values) for line in lines] == [("composer", 3)]


def test_a_list_keeps_its_order():
    assert shown(":a :author ( :zoe :abe :kit ) .") == [("author", "zoe"), ("author", "abe"), ("author", "kit")]


def test_a_path_gives_its_own_triple_and_its_far_end():
    (line,) = card(':a :printing [ :by :b ] . :b rdfs:label "Ketter Press" .')
    first, second = line.path.splitlines()
    assert (line.predicate, line.value, line.triple) == (EX + "printing", EX + "b", first)
    assert second == f"{first.split()[2]} <{EX}by> <{EX}b> ."


def test_the_graph_teaches_which_predicates_matter():
    def fleet(template):
        ports = ["Velmora", "Tarnwick", "Ostmere", "Brenmoor", "Harrowmere"]
        others = (template.format(n=n, one=ports[n % 5], two=ports[(n + 2) % 5]) for n in range(15))
        return ":a :p1 :Velmora ; :p2 :Tarnwick . " + " ".join(others)

    for predicate, mentioned in (("p1", "{one}"), ("p2", "{two}")):
        graph = fleet(':s{n} :p1 :{one} ; :p2 :{two} ; dct:description "A ship of ' + mentioned + '." .')
        assert shown(graph)[0][0] == predicate
    assert shown(fleet(":s{n} :p1 :Velmora ; :p2 :{two} ."))[0][0] == "p2"
    assert shown(fleet(":s{n} :p1 :{one} ; :p2 :Tarnwick ."))[0][0] == "p1"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('rdfs:comment "Checked." ; schema:description "<p>A  ketch.</p>"', "A ketch."),
        (
            'dct:abstract "' + "The Tern was a ketch that traded out of Velmora. " * 9 + '"',
            "The Tern was a ketch that traded out of Velmora.",
        ),
        ('dct:abstract "' + "word " * 100 + '"', "word " * 46 + "word…"),
        ('dct:abstract "Eine Ketsch."@de', None),
        ('dct:abstract "tern"', None),
    ],
)
def test_the_description_is_one_line_for_the_reader(text, line):
    graph = graph_of(f':a rdfs:label "Tern"@en ; {text} .')
    assert heading.describe(graph.profile, graph.outgoing[EX + "a"], "Tern") == line


def test_a_link_that_belongs_to_neither_end_is_read_from_both():
    party = """:m a :Membership ; :member :a ; :organization :b ; :role :chair . :b rdfs:label "Harbour Party" ."""
    (line,) = card(party + ' :a rdfs:label "Ilsa" .')
    assert (line.predicate_label, line.value, line.value_label) == ("chair", EX + "b", "Harbour Party")
    assert (line.triple, line.incoming) == (f"<{EX}m> <{EX}member> <{EX}a> .", True)
    assert EX + "m" not in graph_of(party).entities()


def test_a_class_mark_makes_no_second_value():
    thesaurus = ':a :broader :b, :c . :b rdfs:label "W.01.02  Animal husbandry" . :c rdfs:label "Animal husbandry" .'
    assert shown(thesaurus) == [("broader", "Animal husbandry")]


def test_an_adjective_bears_out_a_country():
    countries = ':b rdfs:label "Austria" . :c rdfs:label "Kingdom of Italy" .'
    assert shown(f':a :citizen :b, :c ; dct:description "An Italian poet." . {countries}', k=1) == [
        ("citizen", "Kingdom of Italy")
    ]


def test_an_alias_is_a_key_fact_only_of_a_concept():
    alias = ':a <http://www.w3.org/2004/02/skos/core#altLabel> "Amadè" ; :teacher :b ; :pupil :c ;'
    assert shown(alias + " <http://www.wikidata.org/prop/direct/P106> :composer .")[-1][0] == "also called"
    assert shown(alias + " <http://www.w3.org/2004/02/skos/core#broader> :music .")[1][0] == "also called"
