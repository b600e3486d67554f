"""One index of names serves search, `show` and reconciliation."""

from tests.support.graphs import EX, write
from workers.config.settings import load_settings
from workers.features import connect
from workers.linking.catalogue import Catalogue
from workers.linking.reconciliation import Cell, reconcile
from workers.linking.search import search_cards

GRAPH = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Q72 a :City ; rdfs:label "Zürich"@en, "Zurigo"@it ; skos:altLabel "Limmatstadt" .
:lake a :Lake ; rdfs:label "Lake Zurich" .
:dc a :City ; rdfs:label "Washington" . :hotel a :Hotel ; rdfs:label "Hotel Washington" .
:KO a :Company ; rdfs:label "Coca-Cola Company (The)" . :MSFT a :Company ; rdfs:label "Microsoft" .
:MCK a :Company ; rdfs:label "McKesson Corporation" ."""
SEARCHES = {
    "zurich": ["Q72", "lake"],
    "Zurigo": ["Q72"],
    "limmatstadt": ["Q72"],
    "q72": ["Q72"],
    "Micorsoft": ["MSFT"],
    "Washingto": ["dc", "hotel"],
    "cola co": ["KO"],
    "Atlantis": [],
}
CELLS = {"Coca Cola": [("KO", True)], "Microsoft Corporation": [("MSFT", True)], "Micorsoft": [("MSFT", False)]}


def test_aliases_languages_identifiers_and_typos(kgbrief, any_db):
    kgbrief("run", "--source", write("g.ttl", GRAPH))
    with connect(load_settings()) as context:
        catalogue = Catalogue(context)
        for query, expected in SEARCHES.items():
            found = [card["uri"].removeprefix(EX) for card in search_cards(context, catalogue, query, 0, 10)]
            assert found == expected, query
        with catalogue.current():
            assert [entry.title for entry in catalogue.beginning_with("MICRO", 5)] == ["Microsoft"]
            for name, found in zip(CELLS, reconcile(catalogue, [Cell(name, [], {}) for name in CELLS]), strict=True):
                assert [(option.entity.uri.removeprefix(EX), option.is_sure) for option in found] == CELLS[name]
    assert kgbrief("show", "Limmatstadt", "--format", "json").json["uri"] == EX + "Q72"
    assert f"did you mean <{EX}MSFT>?" in kgbrief("show", "Micorsoft", status=1).err
