"""What somebody without kgbrief would run. Each gets a process of its own, in the folder of a workload.

A baseline imports what it needs and returns its work, whose seconds are printed. A feature has one only where a
common tool does the same job; `matching_peers` has those of `match`.
"""

import gzip
import json
import sys
import time
from pathlib import Path


def _read(name):
    import rdflib

    with (gzip.open if name.endswith(".gz") else open)(name, "rb") as stream:
        return rdflib.Graph().parse(stream, format="nt")


def export():
    """pandas, from SQL to CSV"""
    import sqlite3

    import pandas as pd

    query = "SELECT * FROM report_summaries ORDER BY uri, rank"
    return lambda: pd.read_sql(query, sqlite3.connect("command.db")).to_csv("exported.csv")


def digest():
    """sumy's Luhn"""
    import re

    from sumy.nlp.stemmers import Stemmer
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.luhn import LuhnSummarizer

    class Tokenizer:
        to_sentences, to_words = re.compile(r"(?<=[.!?]) +").split, re.compile(r"\w+").findall

    text = "\n\n".join(each["text"] for each in json.loads(Path("papers.jsonl").read_text())["documents"])
    return lambda: LuhnSummarizer(Stemmer("english"))(PlaintextParser(text, Tokenizer).document, 4)


def reconcile():
    """RapidFuzz over the labels, in memory"""
    from rapidfuzz import process

    asked = json.loads(Path("asked.json").read_text())
    return lambda: [process.extract(name, asked["labels"], limit=5) for name in asked["names"]]


def align():
    """rdflib, and RapidFuzz on the labels"""
    from rapidfuzz import process
    from rdflib import RDFS

    def work():
        first, second = (list(map(str, _read(f"{each}-ontology.nt").objects(None, RDFS.label))) for each in "ab")
        return [process.extractOne(name, second) for name in first]

    return work


def communities():
    """rdflib, and NetworkX's Louvain"""
    import networkx
    from rdflib import URIRef

    def work():
        links = ((subject, value) for subject, _, value in _read("graph.nt.gz") if isinstance(value, URIRef))
        return networkx.community.louvain_communities(networkx.Graph(links), seed=0)

    return work


def topics():
    """rdflib, and 200 sweeps of tomotopy"""
    import tomotopy

    def work():
        graph, model = _read("graph.nt.gz"), tomotopy.LDAModel(k=100, seed=0)
        for uri in set(graph.subjects()):
            model.add_doc([str(term) for pair in graph.predicate_objects(uri) for term in pair])
        model.train(200, workers=1)

    return work


if __name__ == "__main__":
    chosen = globals()[sys.argv[1]]()
    began = time.perf_counter()
    chosen()
    print(time.perf_counter() - began)
