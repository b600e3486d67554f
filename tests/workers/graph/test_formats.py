"""Graphs in the forms that people have them."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from api_client.rdf import RdfError, read_triples, triple_terms
from tests.support.graphs import EX
from tests.support.product import labels, sql
from tests.support.web import Reply

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
TOWN = f'<{EX}v> <{LABEL}> "Vélmora" .\n<{EX}v> <{EX}river> "Osk" .\n'
CONTEXT = json.dumps({"@context": {"title": LABEL, "river": f"{EX}river"}})
XML = (
    '<?xml version="1.0" encoding="{}"?><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    f'xmlns:s="http://www.w3.org/2000/01/rdf-schema#"><r:Description r:about="{EX}v"><s:label>Vélmora</s:label>'
    "</r:Description></r:RDF>"
)


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def town_naming(context):
    return json.dumps({"@context": context, "@id": f"{EX}v", "title": "Vélmora", "river": "Osk"})


def read(text, syntax):
    return list(read_triples(io.BytesIO(text.encode()), syntax, EX))


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("g.nt.zst", zstandard.compress(TOWN[:30].encode()) + zstandard.compress(TOWN[30:].encode()), []),
        ("g.zip", zipped(**{"a/g.ttl": TOWN, "README": "Hello", "__MACOSX/._g.ttl": "\0", "uris.csv": "a\nb"}), []),
        ("g.ttl", TOWN.encode("utf-16"), ["--encoding", "UTF-16"]),
        ("g.nt.gz", gzip.compress(TOWN.encode("cp1252")), ["--encoding", "windows-1252"]),
        ("g.rdf", XML.format("ISO-8859-1").encode("latin-1"), []),
        ("g.csv", f"uri,rdfs:label,river\n{EX}v,Vélmora,Osk".encode("utf-16"), ["--encoding", "utf-16"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_packed_and_encoded_files(kgbrief, db, name, content, options):
    kgbrief("run", "--source", saved(name, content), *options)
    assert labels(db) == {f"{EX}v": "Vélmora"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.ttl", TOWN.encode("cp1252"), "--encoding"),
        ("g.ttl", TOWN.encode("utf-16"), "--encoding"),
        ("g.csv", "name,river\nVélmora,Osk".encode("cp1252"), "line 2: this is not UTF-8"),
        ("g.xlsx", zipped(sheet="1"), "workbook"),
        ("g.json", '{"entities": {"Q1": {"type": "item", "labels": {}}}}', "Wikidata's own JSON"),
        ("g.rdf", XML.format("UTF-8").encode("cp1252"), "XML declaration"),
        ("g.rdf", XML.format("ISO-8859-1"), "declares the encoding ISO-8859-1, but is UTF-8"),
        ("g.rdf", XML.format("UTF-16"), "encoding specified in XML declaration is incorrect"),
        ("g.nt.zst", zstandard.compress(TOWN.encode())[:-4], "ends too early"),
        ("g.zip", zipped(a="1", b="2"), "no RDF file"),
        ("g.zip", zipped(**{"g.ttl": "<a> <b> ."}), "g.zip: g.ttl: line 1"),
        ("g.zip", "no archive", "not a zip file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_the_message_names_the_cause(kgbrief, db, name, content, cause):
    assert cause in kgbrief("load", "--source", saved(name, content), status=1).err


def test_an_edited_file_is_read_again_in_its_own_encoding(kgbrief, db):
    kgbrief("run", "--source", saved("g.nt", TOWN.encode("cp1252")), "--encoding", "cp1252")
    saved("g.nt", TOWN.replace("Vélmora", "Vèlm").encode("cp1252"))
    kgbrief("run", f"{EX}v")
    assert labels(db) == {f"{EX}v": "Vèlm"}


def test_schema_org_needs_no_network():
    shops = [{"@context": "https://schema.org/", "id": f"s{n}", "name": "Ketter", "url": "/k"} for n in range(2)]
    assert set(read(json.dumps(shops), "json-ld")) == {
        (f"{EX}s{n}", f"http://schema.org/{name}", value)
        for n in range(2)
        for name, value in (("name", '"Ketter"'), ("url", f"{EX}k"))
    }


def test_a_context_is_fetched_through_the_guard_and_kept(kgbrief, any_db, serve):
    server = serve(lambda _: Reply(CONTEXT))
    saved("g.jsonld", town_naming([f"{server.url}/context"]))
    assert f"--context {server.url}/context=FILE" in kgbrief("run", "--source", "g.jsonld", status=1).err
    assert not server.requests
    kgbrief("run", "--source", "g.jsonld", "--allow-host", "127.0.0.1")
    kgbrief("load", "--source", saved("copy.jsonld", Path("g.jsonld").read_text()))
    assert labels(any_db) == {f"{EX}v": "Vélmora"} and len(server.requests) == 1


def test_a_given_context_serves_and_may_be_replaced(kgbrief, db):
    options = ["--source", saved("g.jsonld", town_naming(f"{EX}c?v=1")), "--context", f"{EX}c?v=1=c.json"]
    saved("c.json", CONTEXT)
    kgbrief("run", *options)
    saved("c.json", CONTEXT.replace(f"{EX}river", f"{EX}stream"))
    kgbrief("run", *options)
    assert (f"{EX}stream",) in sql(db, "SELECT predicate FROM report_summaries")


def test_linked_data_may_name_a_context(kgbrief, db, serve):
    def answer(request):
        page = town_naming("/context").replace(f"{EX}v", f"{server.url}/v")
        return Reply(CONTEXT if request.path == "/context" else page)

    server = serve(answer)
    kgbrief("run", f"{server.url}/v", "--allow-host", "127.0.0.1")
    assert labels(db) == {f"{server.url}/v": "Vélmora"}


def test_contexts_that_name_each_other_are_refused():
    document = io.BytesIO(town_naming("a").encode())
    with pytest.raises(RdfError, match="nested more"):
        list(read_triples(document, "json-ld", EX, load_context=lambda _: b'{"@context": ["a", "b"]}'))


def test_annotations_leave_the_plain_triples():
    annotated = '<a> <b> <c> {| <source> "register" |} . <r> <about> <<( <a> <b> <d> )>> .\n' * 2000
    assert {triple for triple in read(annotated, "turtle") if triple[0][0] != "_"} == {(f"{EX}a", f"{EX}b", f"{EX}c")}
    assert read("<a:r> <a:about> <<( <a:a> <a:b> <a:c> )>> .\n" * 200 + TOWN, "lines") == read(TOWN, "lines")


@given(st.integers(3, 40), st.sampled_from(["", " ", " # x\n", "\r\n#\n"]))
def test_nested_triple_terms_are_found_across_blocks(block_bytes, gap):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(triple_terms, "BLOCK_BYTES", block_bytes)
        triple_terms.check_nesting(io.BytesIO(f"{f')>>{gap}' * 128} .\n".encode() * 2))
        with pytest.raises(RdfError, match="nested"):
            triple_terms.check_nesting(io.BytesIO(f")>>{gap}".encode() * 129))
