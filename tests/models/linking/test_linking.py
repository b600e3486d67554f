import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models import linking
from models.linking.linking import Text, link
from tests.support.graphs import EX

SAMPLE = Path(__file__).parents[3] / "workers/sample/sample.ttl"
NAMES = """
:france a dbo:Country ; rdfs:label "France" ; dbo:populationTotal 67000000 .
:texas a dbo:Place ; rdfs:label "Texas" .
:paris a dbo:City ; rdfs:label "Paris" ; dbo:country :france ; dbo:populationTotal 2100000 .
:paris_tx a dbo:City ; rdfs:label "Paris, Texas" ; dbo:isPartOf :texas ; dbo:populationTotal 25000 .
:zurich a dbo:City ; rdfs:label "Zürich" . :eth a dbo:University ; rdfs:label "ETH Zurich" .
:peking a dbo:City ; rdfs:label "北京"@zh . :moscow a dbo:City ; rdfs:label "Москва"@ru .
:sofia a dbo:Person ; rdfs:label "Sofia Coppola" . :francis a dbo:Person ; rdfs:label "Francis Coppola" .
:lotte a dbo:Person ; rdfs:label "Fenwarden, Lotte, 1871-1940" .
:apple a dbo:Company ; rdfs:label "Apple Inc." . :harbour a dbo:Organisation ; rdfs:label "Harbour & Docks Office" .
:novel a dbo:Book ; rdfs:label "Pride and Prejudice" . :origin a dbo:Book ; rdfs:label "On the Origin of Species" .
:c7 rdfs:label "Corvane 7" . :c12 rdfs:label "Corvane 12" . :c rdfs:label "C" . :cpp rdfs:label "C++" .
:yes a dbo:Band ; rdfs:label "Yes" . :it a dbo:Film ; rdfs:label "It" . :heat a dbo:Film ; rdfs:label "Heat" .
:night a dbo:Film ; rdfs:label "Last Night" . :tome a dbo:Film ; rdfs:label "Tome" .
:old rdfs:label "Lutetia" ; dbo:wikiPageRedirects :paris .
"""
TERMS = """
:jobless a skos:Concept ; skos:prefLabel "Unemployment"@en, "Arbeitslosigkeit"@de .
:child a skos:Concept ; skos:prefLabel "Children"@en, "Kind"@de .
:cancer a skos:Concept ; skos:prefLabel "Neoplasms"@en ; skos:altLabel "Cancer"@en, "Tumor"@en .
:breast a skos:Concept ; skos:prefLabel "Cancer, Breast"@en .
:panama a skos:Concept ; skos:prefLabel "Panama"@en, "Panamá"@es .
:aids a skos:Concept ; skos:prefLabel "AIDS"@en .
:vhl a skos:Concept ; skos:prefLabel "von Hippel-Lindau Disease"@en .
:dystrophy a skos:Concept ; skos:prefLabel "Myotonic Dystrophy"@en .
:diabetes a skos:Concept ; skos:prefLabel "Diabetes Mellitus"@en ; skos:altLabel "DM"@en .
"""


@pytest.fixture(scope="module")
def names(base_of):
    return base_of(NAMES)


@pytest.fixture(scope="module")
def terms(base_of):
    return base_of(TERMS)


def linked(base, text, mentions=None, language=None):
    (found,) = link([Text(text, mentions, language)], base, linking.load("ranked"))
    return {text[slice(*link.span)]: link.entry.iri.removeprefix(EX) for link in found if link.entry}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They drove to Paris, Texas.", {"Paris": "paris_tx", "Texas": "texas"}),
        ("We met Sofia Coppola. Then Coppola left.", {"Sofia Coppola": "sofia", "Coppola": "sofia"}),
        ("He moved to Zurich to study at ETH Zurich.", {"Zurich": "zurich", "ETH Zurich": "eth"}),
        ("It was once Lutetia, says Ann Other.", {"Lutetia": "paris"}),
        ("She read Pride and\r\n  Prejudice twice.", {"Pride and\r\n  Prejudice": "novel"}),
        ("It was all Pride and\n\nPrejudice came later.", {}),
        ("On the Origin of Species sold out.", {"On the Origin of Species": "origin"}),
        ("A letter to Lotte Fenwarden's aunt.", {"Lotte Fenwarden": "lotte"}),
        ("He left Apple for Apple Inc. shares.", {"Apple": "apple", "Apple Inc.": "apple"}),
        ("Ask the Harbor and Docks Office.", {"Harbor and Docks Office": "harbour"}),
        ("A Corvane 12, not a Corvane 7.5 or a Corvane 1, 2.", {"Corvane 12": "c12"}),
        ("We write C++ all day.", {"C++": "cpp"}),
        ("Yes, it was an apple. It came to me in the heat last night.", {}),
        ("We saw Heat and Last Night.", {"Heat": "heat", "Last Night": "night"}),
        ("A film by sofia coppola, I think.", {"sofia coppola": "sofia"}),
        ("We met Paris Halliwick, a baker.", {}),
        (unicodedata.normalize("NFD", "A day in Zürich."), {"Zu\u0308rich": "zurich"}),
        ("我明天去北京开会", {"北京": "peking"}),
        ("Мы долго жили в Москве и потом уехали на юг.", {"Москве": "moscow"}),
        ("Die Hitze in Paris ist seit Tagen kaum zu ertragen.", {"Paris": "paris"}),
        ("Gestern lief Sofia Coppolas neuer Film in der Stadt.", {"Sofia Coppolas": "sofia"}),
    ],
)
def test_proper_names(names, text, expected):
    assert linked(names, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A rise in unemployment is kind of bad.", {"unemployment": "jobless"}),
        ("Das Kind leidet unter der Arbeitslosigkeit der Eltern.", {"Kind": "child", "Arbeitslosigkeit": "jobless"}),
        ("Tumours, such as breast cancers, grow.", {"Tumours": "cancer", "breast cancers": "breast"}),
        ("Hearing aids do not cause AIDS.", {"AIDS": "aids"}),
        ("In myotonic dystrophy (DM), DM is early.", {"myotonic dystrophy": "dystrophy", "DM": "dystrophy"}),
        ("They flew with Pan Am.", {}),
        ("The dry matter (DM) was weighed.", {}),
        ("It is von Hippel-Lindau (VHL) disease.", {"von Hippel-Lindau (VHL) disease": "vhl"}),
    ],
)
def test_terms(terms, text, expected):
    assert linked(terms, text) == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Inflation", "Monetary Policy", "Labour Market", "Interest rate"], {"inflation": "0"}),
        (["Inflation", "The Godfather", "Forrest Gump", "Last Night"], {}),
    ],
)
def test_a_table_with_no_classes_is_told_by_its_labels(base_of, labels, expected):
    base = base_of("".join(f':{number} rdfs:label "{label}" .' for number, label in enumerate(labels)))
    assert linked(base, "They worry about inflation.") == expected


@pytest.mark.parametrize(
    ("mention", "expected"),
    [("myotonic dystorphy", "dystrophy"), ("severe diabetes", "diabetes"), ("Hippel-Lindau", "vhl"), ("gout", None)],
)
def test_given_mentions_get_near_matches(terms, mention, expected):
    assert linked(terms, mention, [(0, len(mention))]).get(mention) == expected


def test_a_name_is_linked_however_often_a_text_repeats_it(names):
    assert linked(names, "He left Apple. " * 3000) == {"Apple": "apple"}


def test_every_label_of_the_sample_links_to_its_entity(base_of):
    base = base_of(SAMPLE.read_text(encoding="utf-8"))
    assert len(base.by_key) > 60
    for entry in base.by_key.values():
        assert linked(base, f"Yesterday we read about {entry.title} again.") == {entry.title: entry.iri}


PIECES = ["Paris", "Texas", "Mr.", "U.S.", "北京", "of", "The", "🌊", "İ", "é", "\u0301", "\0", "\r\n", " ", " ", ", "]
PIECES += [".", "'s", "-", "Corvane ", "12", "C", "++", "Tea Cup (TC) ", "TC", "½", "Last night"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=100)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.sampled_from(["ranked", "query-expansion"]))
def test_any_text_links_the_same_alone_as_in_a_batch(names, texts, method):
    linker = linking.load(method)
    for text, together in zip(texts, link([Text(text) for text in texts], names, linker), strict=True):
        (alone,) = link([Text(text)], names, linker)
        assert [link[:2] for link in together] == [link[:2] for link in alone]
        edges = [edge for link in together for edge in link.span]
        assert edges == sorted(edges)
        assert all(0 <= link.confidence <= 1 for link in together)
