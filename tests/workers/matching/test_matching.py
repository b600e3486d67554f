import csv
import json
import random
import shutil
from pathlib import Path

import pytest
import rdflib
import yaml

from tests.support.graphs import EX, write
from tests.support.product import sql

OTHER = "http://other.example/"
FIELD_CHECKS = Path(__file__).parents[2] / "field_checks/matching"
NAMES = [
    "Harrowmere",
    "Ostmere Quay",
    "Sedge Hill",
    "Tarn Bridge",
    "Skerry Point",
    "Cape Velm",
    "Fenwick Reach",
    "Marsh Kiln",
]


def towns(space, link, spelled=str):
    """Eight towns, each with a church that nothing but its town tells apart."""
    return "".join(
        f'<{space}t{n}> a <{space}Town> ; rdfs:label "{spelled(name)}" . '
        f'<{space}c{(n * 3 if space == OTHER else n) % 8}> a <{space}Church> ; rdfs:label "Saint Mary" ; '
        f"<{space}{link}> <{space}t{n}> ."
        for n, name in enumerate(NAMES)
    )


PAIRS = {(f"{EX}t{n}", f"{OTHER}t{n}") for n in range(8)} | {(f"{EX}c{n}", f"{OTHER}c{n * 3 % 8}") for n in range(8)}


def test_match_by_names_neighbours_and_known_links(kgbrief, any_db):
    first = write(
        "a.ttl", towns(EX, "in") + f':lone rdfs:label "Quill Press" . :x rdfs:label "One" ; owl:sameAs <{OTHER}y> .'
    )
    second = write(
        "b.ttl", towns(OTHER, "town", str.upper) + f'<{OTHER}y> rdfs:label "Two" . <{OTHER}z> rdfs:label "Weir" .'
    )
    for _ in range(2):
        kgbrief("match", first, second)
        assert sorted(sql(any_db, "SELECT uri, match FROM report_matches")) == sorted({*PAIRS, (EX + "x", OTHER + "y")})
    assert sql(any_db, "SELECT count(*) FROM report_match_candidates")[0][0] > 0
    only = kgbrief(
        "match", first, second, "--class-a", EX + "Town", "--class-b", OTHER + "Town", "--format", "turtle"
    ).out
    assert len(rdflib.Graph().parse(data=only)) == 8
    assert kgbrief("status", "--format", "json").json["sources"] == []


def test_many_partners_and_the_papers_method(kgbrief, db):
    first = write("a.ttl", towns(EX, "in"))
    second = write("b.ttl", towns(OTHER, "town") + f'<{OTHER}again> a <{OTHER}Town> ; rdfs:label "Harrowmere" .')
    for options, partners in (([], 1), (["--many"], 2)):
        found = kgbrief("match", first, second, *options, "--format", "json").json
        assert sum(each["uri"] == EX + "t0" for each in found) == partners
    assert {
        each["method"] for each in kgbrief("match", first, second, "--method", "topics", "--format", "json").json
    } == {"topics"}


def test_a_mistyped_class_is_pointed_out(kgbrief, db):
    files = write("a.ttl", towns(EX, "in")), write("b.ttl", towns(OTHER, "town"))
    assert f"entities of {EX}Twon" in kgbrief("match", *files, "--class-a", EX + "Twon").err


def test_align(kgbrief, db):
    def ontology(space, names):
        work, book, person, wrote = (f"<{space}{name}>" for name in names)
        return f"""{work} a owl:Class . {person} a owl:Class . {book} a owl:Class ; rdfs:subClassOf {work} .
            {wrote} a owl:ObjectProperty ; rdfs:domain {person} ; rdfs:range {book} ."""

    names = ["CreativeWork", "Book", "Person", "hasWritten"], ["creative_works", "Volume", "person", "penned"]
    files = write("a.ttl", ontology(EX, names[0])), write("b.ttl", ontology(OTHER, names[1]))
    found = kgbrief("align", *files, "--format", "json").json
    assert {(each["uri"], each["match"]) for each in found} == {
        (EX + a, OTHER + b) for a, b in zip(*names, strict=True)
    }
    assert "ns1:Book\towl:equivalentClass\tns2:Volume" in kgbrief("align", *files, "--format", "sssom").out
    cells = rdflib.Graph().parse(data=kgbrief("align", *files, "--format", "oaei").out, format="xml")
    assert rdflib.URIRef(OTHER + "penned") in set(cells.objects())


def test_entity_jobs_match_the_reference_and_take_its_types(kgbrief, any_db):
    chance = random.Random(0)
    names = ["".join(chance.choices("abcdefghiklmnoprstu", k=9)) for _ in range(40)]
    ours = "".join(f':e{n} rdfs:label "{name}" {f"; a :Kind{n % 2}" * (n > 3)} .' for n, name in enumerate(names))
    theirs = "".join(f'<{OTHER}{n}> rdfs:label "{name}" ; a <{OTHER}Sort{n % 2}> .' for n, name in enumerate(names))
    kgbrief(
        "run", "--source", write("a.ttl", ours + ':odd rdfs:label "Zzyzx" .'), "--reference", write("b.ttl", theirs)
    )
    assert dict(sql(any_db, "SELECT uri, match FROM report_matches")) == {f"{EX}e{n}": f"{OTHER}{n}" for n in range(40)}
    assert sql(any_db, "SELECT type_label FROM report_types WHERE origin = 'linked' ORDER BY uri") == [
        (f"Kind{n % 2}",) for n in range(4)
    ]
    assert sql(any_db, "SELECT count(*) FROM report_matches WHERE label = match_label") == [(40,)]
    kgbrief("reject", OTHER + "1", "--match", EX + "e1")
    kgbrief("accept", EX + "odd", "--match", OTHER + "1")
    assert sql(any_db, "SELECT uri FROM report_matches WHERE match = :m", m=OTHER + "1") == [(EX + "odd",)]
    kgbrief("forget", EX + "e0")
    assert sql(any_db, "SELECT count(*) FROM report_matches") == [(39,)]


@pytest.mark.parametrize("options", [[], ["--count", 3], ["--count", 3, "--method", "topics"]])
def test_communities(kgbrief, any_db, options):
    chance, trades = random.Random(0), ["fishing", "mining", "weaving"]
    graph = "".join(
        f':{trade}{n} rdfs:comment "lives by {trade}" ; :knows :{trade}{other} .'
        for trade in trades
        for n in range(12)
        for other in chance.sample(range(13), 6)
    )
    printed = kgbrief("communities", "--source", write("g.ttl", graph), *options).out
    groups = sql(any_db, "SELECT DISTINCT substr(uri, 19, 4), community FROM report_communities")
    assert (len(groups), len({group for _, group in groups})) == (3, 3)
    assert sql(any_db, "SELECT count(*) FROM report_communities") == [(39,)]
    assert all(trade in printed for trade in trades)


@pytest.mark.parametrize("folder", sorted(FIELD_CHECKS.iterdir()), ids=lambda folder: folder.name)
def test_field_checks(kgbrief, db, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    check = json.loads((folder / "check.json").read_text())
    for arguments in check["commands"]:
        kgbrief(*arguments)
    assert list(map(list, sql(db, check["sql"]))) == check["expect"], check["right"]


def test_duplicates_in_one_graph(kgbrief, db):
    graph = write("a.ttl", towns(EX, "in") + ':z a :Town ; rdfs:label "HARROWMERE" .')
    kgbrief("match", graph, "--class-a", EX + "Town")
    assert sql(db, "SELECT uri, match, label, method FROM report_matches") == [
        (EX + "z", EX + "t0", "HARROWMERE", "duplicates")
    ]
    kgbrief("reject", EX + "t0", "--match", EX + "z")
    assert sql(db, "SELECT uri FROM report_matches") == []
    assert "for two graphs" in kgbrief("match", graph, "--many", status=2).err


def test_decisions_about_matches_outlast_a_rerun(kgbrief, any_db):
    files = write("a.ttl", towns(EX, "in") + ':x rdfs:label "One" .'), write("b.ttl", towns(OTHER, "town"))
    kgbrief("match", *files)
    kgbrief("reject", EX + "t0", "--match", OTHER + "t0")
    kgbrief("accept", EX + "x", "--match", OTHER + "t0")
    partners = f"SELECT uri, label, match_label FROM report_matches WHERE match = '{OTHER}t0'"
    assert sql(any_db, partners) == [(EX + "x", "One", "Harrowmere")]
    write("b.ttl", towns(OTHER, "town", str.upper))
    kgbrief("match", *files)
    assert sql(any_db, partners) == [(EX + "x", "One", "HARROWMERE")]

    assert "in none of" in kgbrief("accept", EX + "t1", "--match", OTHER + "typo", status=1).err
    kgbrief("reject", OTHER + "t0", "--match", EX + "t0", "--undo")
    assert sql(any_db, "SELECT * FROM report_decisions") == [(EX + "x", "match", OTHER + "t0", "accepted")]
    kgbrief("forget", EX + "x")
    kgbrief("match", *files)
    assert sql(any_db, "SELECT * FROM report_decisions") == []
    assert sql(any_db, partners) == [(EX + "t0", "Harrowmere", "HARROWMERE")]


def test_concepts_are_exported_as_exact_matches_with_labels_and_ascii_curies(kgbrief, db):
    labels = {"Zürich": "Zürich", "北京": "北京", "sum": '=1+1 \\"q\\"'}
    files = [
        write(
            name,
            "".join(
                f'<{space}{local}> a <{rdflib.SKOS.Concept}> ; <{rdflib.SKOS.prefLabel}> "{label}" .'
                for local, label in labels.items()
            ),
        )
        for name, space in (("a.ttl", EX), ("b.ttl", OTHER))
    ]
    triples = rdflib.Graph().parse(data=kgbrief("match", *files, "--format", "turtle").out)
    assert list(triples.predicates()) == [rdflib.SKOS.exactMatch] * 3

    lines = kgbrief("export", "matches", "--format", "sssom").out.splitlines()
    prefixes = yaml.safe_load("\n".join(line[1:] for line in lines if line[0] == "#"))["curie_map"]
    rows = list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))
    assert all((row["subject_id"] + row["object_id"]).isascii() for row in rows)
    curies = {row["subject_label"]: row["subject_id"].partition(":") for row in rows}
    assert {label: prefixes[prefix] + local for label, (prefix, _, local) in curies.items()} == {
        "Zürich": EX + "Zürich",
        "北京": EX + "北京",
        '\'=1+1 "q"': EX + "sum",
    }


def test_rows_of_two_tables_with_one_name_are_matched_by_their_values(kgbrief, db):
    for folder, names in (("a", NAMES), ("b", NAMES[::-1])):
        Path(folder).mkdir()
        Path(folder, "towns.csv").write_text("id,Name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names)))
    kgbrief("match", "a/towns.csv", "b/towns.csv")
    assert sorted(sql(db, "SELECT label, match_label FROM report_matches")) == sorted(zip(NAMES, NAMES, strict=True))


def test_a_printed_table_of_pairs_is_rejected_at_once(kgbrief, db):
    files = write("a.ttl", towns(EX, "in")), write("b.ttl", towns(OTHER, "town"))
    header, *rows = kgbrief("match", *files, "--format", "csv").out.splitlines()
    saved = "\r\n".join(["\ufeff" + header.upper(), *rows[:3], "", rows[3].replace(OTHER, OTHER + "typo")])
    Path("wrong.csv").write_text(saved.replace(",", ";"), encoding="utf-8")
    assert "line 6" in kgbrief("reject", "--input", "wrong.csv", status=1).err
    rejected = set(sql(db, "SELECT uri, other FROM report_decisions"))
    assert rejected == {tuple(row.split(",")[:2]) for row in rows[:3]}
    assert rejected.isdisjoint(sql(db, "SELECT uri, match FROM report_matches"))


def test_a_deprecated_member_of_a_class_is_no_target(kgbrief, db):
    files = write("a.ttl", towns(EX, "in")), write("b.ttl", towns(OTHER, "town") + f"<{OTHER}t0> owl:deprecated true .")
    for options in ([], ["--class-a", EX + "Town", "--class-b", OTHER + "Town"]):
        partners = {pair["match"] for pair in kgbrief("match", *files, *options, "--format", "json").json}
        assert OTHER + "t1" in partners and OTHER + "t0" not in partners
