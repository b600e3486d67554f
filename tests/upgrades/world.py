"""The files and servers that the stored databases were made from. Changing them means making the databases again."""

import json
import os
import random
from pathlib import Path

from tests.support.web import Reply, Sparql

EX = "http://kb.example/"
OTHER = "http://other.example/"
PREFIXES = f"""@prefix : <{EX}> . @prefix other: <{OTHER}> . @prefix dbo: <http://dbpedia.org/ontology/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
FOLDER = Path("/tmp/kg")
"""Where the files were."""
HOST = "127.0.0.1:1"
"""Stands for the server's address in the dumps."""

WORDS = {
    "Painter": ["canvas", "portrait", "oil", "gallery"],
    "Poet": ["verse", "sonnet", "rhyme", "stanza"],
    "River": ["bank", "flows", "delta", "stream"],
}
TYPED = [f"{kind.lower()}{number}" for kind in WORDS for number in range(30)]
UNFINISHED = {
    "queued": "Painter",
    "held": "Poet",
    "suspect": "River",
    "running": "Painter",
    "asked_again": "Poet",
    "waiting": "River",
    "background": "Painter",
    "news": "Poet",
}
"""An entity for each way in which a job can be open, with the type that the graph does not give it."""
UNMATCHED = {"queued", "held", "suspect"}
"""Those of them that are not in the reference graph, so that only the typer can tell their type."""

PLACES = """
other:france a dbo:Country ; rdfs:label "France" ; dbo:populationTotal 67000000 .
other:texas a dbo:Place ; rdfs:label "Texas" .
other:paris a dbo:City ; rdfs:label "Paris" ; dbo:country other:france ; dbo:populationTotal 2100000 ;
    rdfs:comment "The capital of France, on the Seine." .
other:paris_tx a dbo:City ; rdfs:label "Paris, Texas" ; dbo:isPartOf other:texas ; dbo:populationTotal 25000 ;
    rdfs:comment "A city in Lamar County, Texas." .
other:zurich a dbo:City ; rdfs:label "Zürich" ; dbo:populationTotal 400000 .
"""
REMOTE = """
:remote rdfs:label "Remote Island" ; :near :reef . :reef rdfs:label "Coral Reef" .
:streamed rdfs:label "Streamed" . :deleted rdfs:label "Deleted" . :rejected rdfs:label "Rejected" .
:later rdfs:label "Later" .
"""
LIGHTHOUSES = """
:fastnet rdfs:label "Fastnet" ; :height 54 ; :keeper "Kavanagh" .
:eddystone rdfs:label "Eddystone" ; :height 49 .
:bishop rdfs:label "Bishop Rock" ; :height 49 .
"""
DELETED_CHANGESETS = {
    "0001.removed.ttl": ':fastnet :keeper "Kavanagh" . :bishop rdfs:label "Bishop Rock" ; :height 49 .',
    "0001.added.ttl": ':skerryvore rdfs:label "Skerryvore" ; :height 48 .',
}
KEPT_CHANGESETS = {"0002.removed.ttl": ":eddystone :height 49 .", "0002.added.ttl": ":eddystone :height 51 ."}


def label_of(name):
    return "".join(random.Random(name).choices("abcdefghiklmnoprstu", k=9)).title()


def shelf_mark_of(name):
    return f"Z{random.Random(name).randrange(10_000)}"


def _entity(name, kind, asserted):
    chance = random.Random(name)
    comment = " ".join(chance.choices(WORDS[kind], k=6)).capitalize()
    predicate = "crosses" if kind == "River" else "bornIn"
    typed = f"; a :{asserted}" if asserted else ""
    return (
        f':{name} rdfs:label "{label_of(name)}" ; rdfs:comment "{comment}." ; :{predicate} :town{chance.randrange(3)} ;'
        f' :shelfMark "{shelf_mark_of(name)}" ; :secret "hidden" {typed} .\n'
    )


def write(path, turtle):
    """Write a file with a fixed time, which a followed folder remembers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PREFIXES + turtle, encoding="utf-8")
    os.utime(path, (1_700_000_000, 1_700_000_000))


def write_files(folder):
    """Write the files that were still there when the databases were dumped."""
    graph = [f':town{number} rdfs:label "Town {number}" .\n' for number in range(3)]
    for name in TYPED:
        kind = name.rstrip("0123456789").title()
        graph.append(_entity(name, kind, kind))
    graph += [_entity(name, kind, None) for name, kind in UNFINISHED.items()]
    graph += [_entity("mistyped", "River", "Poet"), _entity("untyped", "Poet", None)]
    graph.append(':forgotten rdfs:label "Forgotten" . :poet0 :knows :forgotten .')
    write(folder / "data/graph.ttl", "".join(graph))
    matched = TYPED[::3] + [name for name in UNFINISHED if name not in UNMATCHED]
    counterparts = "".join(f'other:{name} rdfs:label "{label_of(name)}" .\n' for name in matched)
    write(folder / "data/reference.ttl", PLACES + counterparts)
    for name, turtle in {"lighthouses.ttl": LIGHTHOUSES, **KEPT_CHANGESETS}.items():
        write(folder / "data/incoming" / name, turtle)


class Publisher:
    """An endpoint at /sparql, and an event stream at /events that resumes after the last id."""

    def __init__(self):
        self.endpoint = Sparql(PREFIXES + REMOTE)
        self.rejects = False
        self.events = [
            {"uri": EX + "streamed", "timestamp": 1_700_000_001},
            {"uri": EX + "deleted", "timestamp": 1_700_000_002},
        ]

    def delete(self):
        self.endpoint.store.update(f"DELETE WHERE {{ <{EX}deleted> ?p ?o }}")
        self.events.append({"uri": EX + "deleted", "timestamp": 1_700_000_003, "deleted": True})

    def __call__(self, request):
        if request.path == "/events":
            numbered = list(enumerate(self.events, 1))[int(request.headers.get("Last-Event-ID", 0)) :]
            body = "".join(f"id: {number}\ndata: {json.dumps(event)}\n\n" for number, event in numbered)
            return Reply(body, headers={"Content-Type": "text/event-stream"})
        if self.rejects and f"{EX}rejected" in request.query:
            return Reply(status=400)
        return self.endpoint(request)
