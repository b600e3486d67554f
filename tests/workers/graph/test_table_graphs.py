import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.graphs import EX
from tests.support.product import labels
from workers.graph.table_graphs import COLUMN_PREFIX, TABLE_PREFIX, table_triples
from workers.inputs.tables import read_table

CLEAN = 'Code,Name,Seat\nK1,Ketter Books,"Velm, Upper"\nO2,Osk Mills,Tarn\nS3,Sedge & Co,\n'


def triples(text):
    return set(table_triples("firms", read_table(io.StringIO(text, newline=""), pytest.fail)))


def subjects(text):
    return {subject for subject, _, value in triples(text) if value == f"{TABLE_PREFIX}firms"}


def test_a_row_is_an_entity_named_by_its_key():
    assert subjects(CLEAN) == {f"{TABLE_PREFIX}firms/{key}" for key in ("K1", "O2", "S3")}
    assert (f"{TABLE_PREFIX}firms/K1", f"{COLUMN_PREFIX}seat", '"Velm, Upper"') in triples(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        "Code;Name;Seat\r\nK1;Ketter Books;Velm, Upper\r\nO2;Osk Mills;Tarn\r\nS3;Sedge & Co;\r\n",
        "CODE\tNAME\tSEAT\nK1\tKetter Books\tVelm, Upper\nO2\tOsk Mills\tTarn\nS3\tSedge & Co\n",
        "Firms of the valley\nExported 3 May, 2021\n\n" + CLEAN,
        "Firms of the valley,,\n,,\n" + CLEAN.replace("\nO2", "\n,,\n\nO2"),
        "sep=,\n" + CLEAN.replace(",O", ", O").replace("Co,", "Co,NULL"),
        ',Code,Name,Seat\n0,K1,Ketter Books,"Velm, Upper"\n1,O2,Osk Mills,Tarn\n2,S3,Sedge & Co,\n',
        CLEAN.replace("Seat\n", "Seat\n,(text),(town)\n").replace("Osk M", "Osk\xa0M") + "Total,,3\n",
        'Seat,Name,Code\n"Velm, Upper",Ketter Books,K1\nTarn,Osk Mills,O2\n,Sedge & Co,S3\n',
    ],
    ids=[
        "semicolons",
        "tabs and capitals",
        "title",
        "padded title and empty rows",
        "hint and NULL",
        "index",
        "units and total",
        "order",
    ],
)
def test_other_spellings_give_the_same_graph(text):
    assert triples(text) == triples(CLEAN)


def test_the_rows_own_iris_are_used_and_a_website_is_not_one():
    assert subjects(f"name,URI\nKetter,{EX}k\nKetter,{EX}k\nOsk,{EX}o\n") == {f"{EX}k", f"{EX}o"}
    assert subjects(f"name,website\nKetter,{EX}k\n") == {f"{TABLE_PREFIX}firms/Ketter"}


def test_rows_without_a_key_stay_apart_and_keep_their_iris_when_sorted():
    rows = ["red,1\n", "red,2\n", "red,2\n"]
    found = subjects("".join(["colour,size\n", *rows]))
    assert len(found) == 3 and found == subjects("".join(["colour,size\n", *reversed(rows)]))


@given(st.lists(st.text('ab ,;|\t"\n', min_size=1).map(lambda cell: f"x{cell}x"), min_size=1), st.sampled_from(",;\t"))
def test_any_cells_come_back(cells, delimiter):
    rows = [[str(number), cell, "z"] for number, cell in enumerate(cells)]
    csv.writer(text := io.StringIO(newline=""), delimiter=delimiter).writerows([["id", "name", "more"], *rows])
    text.seek(0)
    assert [row.cells for row in read_table(text, pytest.fail).rows] == rows


def test_faults_are_reported_with_their_line(kgbrief, db):
    Path("firms.csv").write_text(CLEAN + "X9,One,Two,Three\n")
    assert "firms.csv: line 5: more cells" in kgbrief("run", "--source", "firms.csv", status=1).err
    assert len(labels(db)) == 3
    Path("firms.csv").write_text(CLEAN + 'X9,"One,Two\nY8,Three,Four\n')
    assert "line 5: a quoted cell is not closed" in kgbrief("run", "--source", "firms.csv", status=1).err


def test_two_tables_of_one_name_are_not_merged(kgbrief, db):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        Path(folder, "firms.csv").write_text(CLEAN)
    kgbrief("load", "--source", "a")
    assert "same name" in kgbrief("load", "--source", "b/firms.csv", status=1).err
