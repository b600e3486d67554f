from contextlib import suppress
from urllib.parse import quote

import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from api_client import iris
from api_client.errors import NeverWorks
from api_client.sparql import iri_list


@pytest.mark.parametrize(
    ("pasted", "iri"),
    [
        ("https://de.wikipedia.org/wiki/Z%C3%BCrich?oldid=1", "http://de.dbpedia.org/resource/Zürich"),
        ("https://en.wikipedia.org/wiki/AC/DC", "http://dbpedia.org/resource/AC/DC"),
        ("https://en.wikipedia.org/wiki/Who%3F", "http://dbpedia.org/resource/Who%3F"),
        ("https://dbpedia.org/page/New York", "http://dbpedia.org/resource/New_York"),
        ("https://www.wikidata.org/wiki/Special:EntityData/q42.json", "http://www.wikidata.org/entity/Q42"),
        ("https://m.wikidata.org/wiki/Property:P31", "http://www.wikidata.org/entity/P31"),
        ("https://ann:pw@kb.example/a b", "https://kb.example/a%20b"),
        ("urn:isbn:0451450523", "urn:isbn:0451450523"),
    ],
)
def test_pasted_text(pasted, iri):
    assert iris.from_pasted(pasted) == iri


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Berlin",
        "http://",
        "note: see below",
        "http://a/b> } DROP ALL #",
        "http://a/\x1b[2J",
        "http://a/b http://a/c",
    ],
)
def test_what_is_no_uri(text):
    with pytest.raises(ValueError, match="URI"):
        iris.from_pasted(text)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="%/#?"), min_size=1))
def test_all_encodings_have_one_plain_spelling(name):
    assert iris.plain_spelling("http://a/" + quote(name)) == iris.plain_spelling(
        "http://a/" + quote(name, safe="()&',")
    )


@given(st.text(st.sampled_from('ab<>{}" \\u003E#.\n')))
def test_no_iri_can_alter_a_query(tail):
    iri = "http://kb.example/" + tail
    with suppress(NeverWorks, SyntaxError):
        rows = pyoxigraph.Store().query(f"SELECT ?s {{ VALUES ?s {{ {iri_list([iri])} }} }}")
        assert [row["s"].value for row in rows] == [iri]
