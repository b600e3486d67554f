import pytest

from models.graph import wording
from models.graph.vocabulary import expand


@pytest.mark.parametrize(
    ("text", "datatype", "readable"),
    [
        ("1867-11-07", "date", "7 November 1867"),
        ("1871-01-01T00:00:00Z", "dateTime", "1871"),
        ("2001-02-03T04:05:06Z", "dateTime", "3 February 2001 04:05 UTC"),
        ("-0212", "gYear", "212 BCE"),
        ("-0043-03-15T00:00:00Z", "dateTime", "15 March 44 BCE"),
        ("0000-01-01T00:00:00Z", "dateTime", "1 BCE"),
        ("2015-01-16T15:14:00+01:00", "dateTime", "16 January 2015 15:14 UTC+01:00"),
        ("PT1H30M", "duration", "1 hour 30 minutes"),
        ("true", "boolean", "yes"),
        ("9.9e-27", "decimal", "9.9e-27"),
        ("1999-13-01", "date", "1999-13-01"),
        ("1.0755e+09", "double", "1,075,500,000"),
        ("410000", "integer", "410,000"),
        ("1999", "integer", "1999"),
        ("00042", "integer", "00042"),
        ("tall", "double", "tall"),
    ],
)
def test_readable_literals(text, datatype, readable):
    assert wording.readable_literal(f'"{text}"^^<{expand("xsd:" + datatype)}>', "en") == readable


def test_codes_are_left_out_of_predicates_and_classes():
    assert wording.words_from_iri("http://kb.example/P108i_was_produced_by") == "was produced by"
    assert wording.plain_words("P108i was produced by") == "was produced by"
    assert wording.class_name("http://kb.example/E22_Man-Made_Object", "") == "Man-Made Object"
    assert wording.class_name("http://kb.example/E21_Person", "E21 Person") == "Person"
    assert wording.class_name(expand("dbo:MusicalArtist"), "") == "Musical Artist"
    assert wording.class_name(expand("wd:Q1"), "A1 road") == "A1 road"


def test_names_where_there_is_no_label():
    assert wording.words_from_iri(expand("dbo:birthPlace")) == "birth place"
    assert wording.name_from_iri(expand("dbr:AC/DC_%3F")) == "AC/DC ?"
    assert wording.name_from_iri("https://www.kb.example/") == "kb.example"


@pytest.mark.parametrize(
    ("label", "incoming"),
    [
        ("part of", "has part"),
        ("has owner", "owner of"),
        ("influenced by", "influenced"),
        ("made", "made by"),
        ("born in", "← born in"),
        ("作者", "← 作者"),
    ],
)
def test_incoming_facts_are_worded_as_incoming(label, incoming):
    assert wording.incoming_label(label, "en") == incoming
