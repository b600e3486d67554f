import io
import logging

import pyoxigraph
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from api_client.rdf import RdfError, json_ld, read_triples
from api_client.rdf.answers import read_answer
from api_client.rdf.syntax import literal
from api_client.web import Answer
from models.graph.terms import parse_literal
from tests.support.web import Reply

TRIPLE = ("http://a/s", "http://a/p", '"é"')
XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://a/">{}</rdf:RDF>'
ABOUT = '<rdf:Description rdf:about="http://a/s"><p>{}</p></rdf:Description>'
DOCUMENTS = {
    "lines": '<http://a/s> <http://a/p> "é" <http://a/g> .',
    "turtle": '@prefix : <http://a/> . :g { :s :p "é" }',
    "xml": XML.format(ABOUT.format("é")),
    "json-ld": '{"@id": "http://a/s", "http://a/p": "é"}',
}


def read(text, syntax):
    return list(read_triples(io.BytesIO(text.encode() if isinstance(text, str) else text), syntax, "http://a/"))


@pytest.mark.parametrize("syntax", DOCUMENTS)
@pytest.mark.parametrize("lead", ["", "\ufeff"])
def test_every_syntax(syntax, lead):
    assert read(lead + DOCUMENTS[syntax], syntax) == [TRIPLE]


@pytest.mark.parametrize("syntax", DOCUMENTS)
@pytest.mark.parametrize("label", ["text/html", "text/plain", "application/rdf+xml"])
def test_mislabelled_answers_are_read(syntax, label):
    quads = read_answer(Answer("http://a/", {"Content-Type": label}, DOCUMENTS[syntax].encode()))
    assert [quad[:3] for quad in quads] == [TRIPLE]


def test_xml_in_its_declared_encoding():
    assert read(('<?xml version="1.0" encoding="ISO-8859-1"?>' + DOCUMENTS["xml"]).encode("latin-1"), "xml") == [TRIPLE]


@pytest.mark.parametrize(
    ("text", "datatype"), [("0042", "integer"), ("2021-02-30", "date"), ("maybe", "boolean"), (" a  b", "token")]
)
def test_xml_literals_stay_as_written_and_rdflib_stays_as_it_was(text, datatype, caplog, recwarn):
    datatype = f"http://www.w3.org/2001/XMLSchema#{datatype}"
    document = XML.format(ABOUT.replace("<p>", f'<p rdf:datatype="{datatype}">').format(text))
    assert read(document, "xml") == [("http://a/s", "http://a/p", f'"{text}"^^<{datatype}>')]
    assert not caplog.records and not recwarn
    assert rdflib.NORMALIZE_LITERALS is True
    assert logging.getLogger("rdflib.term").level == logging.NOTSET


def test_embedded_xml_is_one_literal():
    document = XML.format(ABOUT.replace("<p>", '<p rdf:parseType="Literal">').format("a &amp; <b></b>"))
    ((_, _, value),) = read(document, "xml")
    assert parse_literal(value) == ('a &amp; <b xmlns="http://a/"></b>', "", str(rdflib.RDF.XMLLiteral))


def test_an_invalid_iri_in_xml_is_reported_once(caplog):
    with pytest.raises(RdfError, match="not a valid IRI"):
        read(DOCUMENTS["xml"].replace("http://a/s", "http://a/b c"), "xml")
    assert not caplog.records


def test_parsers_open_nothing_that_the_input_names(serve, tmp_path):
    server = serve(lambda _: Reply("{}"))
    (tmp_path / "secret").write_text("hunter2")
    entities = f'<!ENTITY a SYSTEM "{server.url}/a"><!ENTITY b SYSTEM "{(tmp_path / "secret").as_uri()}">'
    document = f'<!DOCTYPE r SYSTEM "{server.url}/dtd" [{entities}]>' + XML.format(ABOUT.format("&a;&b;"))
    assert read(document, "xml") == [("http://a/s", "http://a/p", '""')]
    with pytest.raises(RdfError, match="never fetched"):
        read(f'{{"@context": "{server.url}/context", "@id": "http://a/s"}}', "json-ld")
    assert not server.requests


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
NESTED_TERMS = "<a:a> <a:b> " + "<<( <a:a> <a:b> " * 100_000 + "<a:c>" + " )>>" * 100_000 + " ."


@pytest.mark.parametrize(
    ("syntax", "text", "reason"),
    [
        ("xml", f"<!DOCTYPE r [{LAUGHS}]>" + XML.format(ABOUT.format("&e10;")), "amplification|longer than"),
        ("xml", XML.format("<rdf:Description><p>" * 5000), "nested"),
        ("json-ld", '{"a:b":' * 5000 + "1" + "}" * 5000, "nested"),
        ("turtle", NESTED_TERMS, "triple terms"),
        ("lines", NESTED_TERMS, "triple terms"),
        ("turtle", "<a:a> <a:b> <a:c> .\n<a:a> <a:b> .", "line 2"),
    ],
    ids=range(6),
)
def test_refusals(syntax, text, reason):
    with pytest.raises(RdfError, match=reason):
        read(text, syntax)


def test_brackets_in_json_strings_are_no_nesting(monkeypatch):
    monkeypatch.setattr(json_ld, "BLOCK_BYTES", 7)
    assert len(read('{"@id": "http://a/s", "http://a/p": "' + '[\\"{\\\\' * 500 + '"}', "json-ld")) == 1


@given(st.text())
def test_literals_are_written_one_way_and_read_back(text):
    assert literal(text) == str(pyoxigraph.Literal(text))
    assert parse_literal(literal(text, "en")) == (text, "en", "")
