from pathlib import Path

import pytest

from tests.support.graphs import EX, write
from tests.support.product import labels, sql

A, B = EX + "Plano,_Texas", EX + "b;v=1"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", f"{A}\n\n# a comment\n  {B}  "),
        ("header.txt", f"URI\r\n{A}\r\n{B}\r\n"),
        ("old-mac.txt", f"{A}\r{B}\r"),
        ("one-column.csv", f"\ufeffuri\n{A}\n{B}\n"),
        ("quoted.csv", f'"{A}"\n"{B}"\n'),
        ("titled.csv", f'Things to fetch\n\nName,Link\n"Plano, Texas","{A}"\n,\nB,{B}\n'),
        ("semicolons.csv", f'name;iri;seen at\nPlano;{A};{EX}x\nB;"{B}";{EX}y\n'),
        ("tabbed.csv", f'uri,note\n"{A}",a\tb\n{B},c\n'),
        ("headless.csv", f"{A},first\n{B},second\n"),
        ("results.tsv", f"?label\t?s\nPlano\t<{A}>\nB\t<{B}>\n"),
        ("records.jsonl", f'{{"URI": "{A}", "see": "{EX}x"}}\n\n{{"link": "{B}", "n": 1}}\n'),
        ("strings.jsonl", f'"{A}"\n"{B}"\n'),
    ],
)
def test_lists_as_people_save_them(kgbrief, db, name, text):
    Path(name).write_bytes(text.encode())
    kgbrief("submit", "-i", name)
    kgbrief("submit", "-i", name)
    assert sql(db, "SELECT uri FROM report_jobs ORDER BY id") == [(A,), (B,)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"from,to\n{EX}a,{EX}b\n".encode(), "--column"),
        (f"{EX}a\n{EX}é\n".encode("cp1252"), "line 2: this is not UTF-8"),
        (f"{EX}a\n".encode("utf-16"), "not UTF-8"),
        (f"kb.example/a\n{EX}b\n".encode(), "line 1"),
        (f"uri,note\n{EX}a,x\n,y\n".encode(), "line 3: the URI column is empty"),
    ],
)
def test_what_is_unclear_is_named(kgbrief, db, content, message):
    Path("list.csv").write_bytes(content)
    assert message in kgbrief("submit", "-i", "list.csv", status=1).err


def test_an_option_beats_a_variable_beats_the_file(kgbrief, db, monkeypatch):
    def k_after(*options):
        kgbrief("submit", EX, *options)
        return kgbrief("status", "--format", "json").json["settings"]["k"]

    Path("kgbrief.toml").write_bytes(b"\xef\xbb\xbfK = 2\r\nmax-wait = 5\r\n")
    assert k_after() == 2
    monkeypatch.setenv("KGBRIEF_K", "3")
    assert (k_after(), k_after("-k", 4)) == (3, 4)


def test_the_profile_is_extended_in_the_file(kgbrief, db):
    Path("kgbrief.toml").write_text(f'[vocabulary]\nlabel = ["{EX}caption"]')
    kgbrief("run", "--source", write("g.ttl", ":a :caption 'Named' ."))
    assert labels(db) == {EX + "a": "Named"}


@pytest.mark.parametrize(
    ("toml", "options", "message"),
    [
        ("langauge = 'de'", [], "did you mean 'language'"),
        ("k = ", [], "kgbrief.toml"),
        ("", ["-k", "0"], "setting k"),
        ("", ["--broker", "redis://127.0.0.1"], "--db"),
        ("", ["--db", "mysql://ann:hunter2@127.0.0.1/x"], "SQLite file or a PostgreSQL URL"),
    ],
)
def test_wrong_settings(kgbrief, toml, options, message):
    Path("kgbrief.toml").write_text(toml)
    assert message in kgbrief("submit", EX, *options, status=2).err
