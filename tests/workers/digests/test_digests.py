import json
from pathlib import Path

from tests.support.graphs import EX, write
from tests.support.product import sql

WORDNET = Path("/usr/share/wordnet")
REPORTS = {
    "a.txt": "A storm closed the harbour on Monday. Gulls sat on the roofs. Ferries stayed in port all day.",
    "b.txt": "A storm closed the harbour on Monday night. The baker sold rolls. All ferries stayed in port.",
    "c.txt": "The storm kept the harbour closed. One cat slept. Ferries stayed in port until Tuesday.",
}


def test_files_give_one_digest_in_reading_order(kgbrief, any_db):
    for name, text in REPORTS.items():
        Path(name).write_text(text)
    kgbrief("digest", *REPORTS, "--words", 40)
    rows = kgbrief("digest", *REPORTS, "--sentences", 2, "--format", "json").json
    assert all(row["sentence"] in REPORTS[row["document"]] for row in rows)
    assert sorted("storm" in row["sentence"] for row in rows) == [False, True]
    assert sum("in port" in row["sentence"] for row in rows) == 1
    assert sql(any_db, "SELECT position FROM report_digests ORDER BY document, sentence") == [(1,), (2,)]


def test_sets_in_another_language(kgbrief, db):
    texts = ["台风关闭了港口。猫在睡觉。", "台风使港口关闭一天。面包很好吃。", "港口因台风关闭。天很蓝。"]
    Path("sets.jsonl").write_text(json.dumps({"id": 7, "documents": [{"text": text} for text in texts]}))
    kgbrief("digest", "-i", "sets.jsonl", "--language", "zh", "--words", 5)
    ((name, sentence),) = sql(db, "SELECT digest, sentence FROM report_digests")
    assert (name, "港口" in sentence) == ("7", True)


def test_an_entitys_digest_follows_its_documents(kgbrief, any_db):
    kgbrief(
        "run", "--source", write("g.ttl", ':h rdfs:label "Harrowmere" ; rdfs:comment "Harrowmere is a ferry port." .')
    )
    kgbrief("digest", "--entity", EX + "h")
    kgbrief("link", "Prices rose. A storm closed Harrowmere on Monday. Nobody minded.")
    card = kgbrief("show", EX + "h", "--format", "json").json
    assert [each["sentence"] for each in card["digest"]] == [
        "Harrowmere is a ferry port.",
        "A storm closed Harrowmere on Monday.",
    ]
    kgbrief("forget", EX + "h")
    assert not sql(any_db, "SELECT 1 FROM report_digests")


def test_the_papers_worked_example(kgbrief, db, needs, monkeypatch):
    text = (
        "Today broke fire in Delhi. The fire caused mass destruction of goods. The authority arrives at the fire soon."
    )
    Path("fire.txt").write_text(text)
    assert "KGBRIEF_WORDNET" in kgbrief("digest", "fire.txt", "--method", "pca", status=1).err
    needs(WORDNET)
    monkeypatch.setenv("KGBRIEF_WORDNET", str(WORDNET))
    rows = kgbrief("digest", "fire.txt", "--method", "pca", "--sentences", 2, "--format", "json").json
    assert [(row["method"], row["sentence"] in text) for row in rows] == [("pca", True)] * 2
