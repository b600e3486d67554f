import io

import pytest

from api_client.rdf import RdfError, read_triples
from api_client.rdf.owl import guess_owl_syntax

OWL, RDFS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#"
FEN = "http://purl.obolibrary.org/obo/FEN_"
DOCUMENTS = {
    "owx": f"""<?xml version="1.0"?>
<!DOCTYPE Ontology [<!ENTITY fen "{FEN}"> <!ENTITY rdfs "{RDFS}">]>
<!-- Saved by an editor -->
<Ontology xmlns="{OWL}" ontologyIRI="http://a.example/fen">
  <Import>http://127.0.0.1:9/never-fetched</Import>
  <SubClassOf><Class IRI="&fen;1"/><Class IRI="&fen;2"/></SubClassOf>
  <AnnotationAssertion>
    <AnnotationProperty IRI="&rdfs;label"/><IRI>&fen;1</IRI><Literal>fièvre (des marais</Literal>
  </AnnotationAssertion>
</Ontology>""",
    "ofn": f"""# Saved by an editor
Prefix(rdfs:=<{RDFS}>)
Ontology(SubClassOf(<{FEN}1> <{FEN}2>) AnnotationAssertion(rdfs:label <{FEN}1> "fièvre (des marais"))""",
    "obo": "format-version: 1.2\nontology: fen\n\n[Term]\nid: FEN:1\nname: fièvre (des marais\nis_a: FEN:2 ! fever\n",
}


def read(document):
    return set(read_triples(io.BytesIO(document), guess_owl_syntax(document), "http://a.example/"))


@pytest.mark.parametrize("syntax", DOCUMENTS)
@pytest.mark.parametrize("as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_syntax_is_recognised_and_gives_the_same_triples(syntax, as_saved):
    document = as_saved(DOCUMENTS[syntax]).encode()
    assert guess_owl_syntax(document) == syntax
    assert read(document) >= {
        (FEN + "1", RDFS + "subClassOf", FEN + "2"),
        (FEN + "1", RDFS + "label", '"fièvre (des marais"'),
    }


@pytest.mark.parametrize(
    "start",
    [
        f'<rdf:RDF xmlns="{OWL}"><Ontology xmlns="{OWL}"/>',
        f'<owl:Ontology xmlns:owl="{OWL}" rdf:about="">',
        "PREFIX a: <http://a.example/>",
    ],
)
def test_rdf_is_not_taken_for_them(start):
    assert guess_owl_syntax(start.encode()) is None


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("Ontology(\nSubClassOf(<http://a.example/A>\n))", r"line \d: this is not valid OWL functional syntax"),
        ("Ontology(\nDeclaration(Class(x:A)))", "line 2: .*undefined prefix"),
        ("format-version: 1.2\n\n[Term]\nname: no id\n", "line 4: this is not valid OBO"),
        (f'<Ontology xmlns="{OWL}">\n<Class></Ontology>', "line 2"),
        ("Ontology(" + "ObjectComplementOf(" * 100_000, "nested"),
        (f'<Ontology xmlns="{OWL}">' + "<ObjectComplementOf>" * 100_000, "nested"),
    ],
    ids=range(6),
)
def test_faults_are_named(document, message):
    with pytest.raises(RdfError, match=message):
        read(document.encode())
