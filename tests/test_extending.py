"""A source, a summarizer and a feed are each one new file and one line."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.product import sql

ROOT = Path(__file__).parents[1]
SOURCE = """
from api_client.entities import Fetched

class Shelf:
    def __init__(self, web, url):
        self.url = url

    def describe(self, iris):
        facts = {"http://kb.example/code": ['"7"'], "http://kb.example/shelf": [f'"{self.url}"']}
        return {iri: Fetched(iri, facts) for iri in iris}

    def look_up(self, iris, predicates):
        return {iri: {} for iri in iris}
"""
SUMMARIZER = """
import numpy as np
from models.summaries.summarizer import Ranking, Summarizer

class LastFirst:
    def rank(self, facts, evidence):
        rows = np.arange(len(facts.value))
        return Ranking(np.lexsort((-rows, facts.entity)), np.ones(len(rows)))

    def why(self, facts, evidence, row):
        return "it came last"

SUMMARIZER: Summarizer = LastFirst()
"""
FEED = """
from api_client.feeds.feed import Announcement, Update

class Bell:
    pause = None

    def read(self, marks):
        yield Update([Announcement("http://kb.example/rung")])
"""
ADDITIONS = {
    "api_client/shelf.py": (SOURCE, "workers/graph/remote/kinds.py", 'KINDS["shelf"] = "api_client.shelf:Shelf"'),
    "models/summaries/last_first.py": (
        SUMMARIZER,
        "models/summaries/__init__.py",
        'Method = Literal[Method, "last-first"]',
    ),
    "api_client/feeds/bell.py": (
        FEED,
        "workers/feeds/kinds.py",
        'from api_client.feeds.bell import Bell; KINDS["bell"] = lambda *_: Bell()',
    ),
}


def test_one_of_each(db):
    for package in ("alembic", "api_client", "models", "workers"):
        shutil.copytree(ROOT / package, package)  # with compiled kernels, which stay valid
    for name, (code, registry, line) in ADDITIONS.items():
        Path(name).write_text(code)
        Path(registry).write_text(f"{Path(registry).read_text()}{line}\n")

    def kgbrief(*words):
        command = [sys.executable, "-c", "from workers.cli import main; main()", *words]
        return subprocess.check_output(command, text=True)

    here = "http://127.0.0.1/"
    kgbrief("follow", here, "--kind", "bell", "--once", "--source", f"shelf+{here}", "--summarizer", "last-first")
    rows = sql(db, "SELECT label, value_label, method FROM report_summaries ORDER BY rank")
    assert rows == [("rung", here, "last-first"), ("rung", "7", "last-first")]
    assert "it came last" in kgbrief("show", "http://kb.example/rung", "--explain")
