"""Descriptions fetched from a real Virtuoso that cuts its answers, against those read from the files."""

import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, entities_with_abstracts, print_table, require, timed
from benchmarks.graphs import MemoryGraph, triples_in
from models.graph.description import INCOMING_CAP, Description
from models.graph.terms import key_of, parse_literal
from tests.support import servers
from workers.context import connect
from workers.inputs.uris import to_submission
from workers.operations import loading, running
from workers.settings import load_settings
from workers.sources.graph import Graph

GRAPH = "http://kb.example/graph"
LARGE = "http://kb.example/large"
INI = """[Database]
DatabaseFile = kg.db
ErrorLogFile = kg.log
TransactionFile = kg.trx
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CaseMode = 2
DirsAllowed = .
NumberOfBuffers = 60000
MaxDirtyBuffers = 40000
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerRoot = .
ServerThreads = 4
Charset = UTF-8
[SPARQL]
ResultSetMaxRows = {cap}
"""


@contextmanager
def virtuoso(folder: Path, cap: int) -> Iterator[str]:
    sql_port, http_port = servers.free_port(), servers.free_port()
    (folder / "virtuoso.ini").write_text(INI.format(sql_port=sql_port, http_port=http_port, cap=cap))
    command = [servers.program("virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini"]
    url = f"http://127.0.0.1:{http_port}/sparql?default-graph-uri={GRAPH}"
    with servers.Server(command, http_port, url, cwd=folder):
        script = f"ld_dir('.', '*.nt*', '{GRAPH}'); rdf_loader_run(); checkpoint;"
        client = [servers.program("isql-vt"), f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={script}"]
        servers.wait_until(lambda: subprocess.run(client, capture_output=True).returncode == 0, 600, 1)
        yield url


def comparable(term: str) -> str:
    """Virtuoso rewrites typed literals, so only their presence can be compared."""
    return "typed" if term[0] == '"' and parse_literal(term).datatype else term


def agrees(stored: Description, graph: MemoryGraph) -> bool:
    expected = graph.describe(stored.iri)
    own, wanted = (
        {p: set(map(comparable, terms)) for p, terms in each.outgoing.items()} for each in (stored, expected)
    )
    everything = graph.incoming.get(stored.iri, {})
    return (own, stored.truncated, stored.incoming.keys()) == (wanted, expected.truncated, everything.keys()) and all(
        set(terms) <= set(everything[p]) and len(terms) == min(len(set(everything[p])), INCOMING_CAP)
        for p, terms in stored.incoming.items()
    )


def main() -> None:
    options = arguments(__doc__, entities=1000)
    large = [(LARGE, f"http://kb.example/p{n % 7}", f'"value {n}"') for n in range(12_000)]
    graph = MemoryGraph([*triples_in(dbpedia_files(options.data)), *large])
    hubs = sorted(graph.entities(), key=lambda iri: -sum(map(len, graph.incoming.get(iri, {}).values())))[:20]
    uris = list({LARGE, *hubs, *random.Random(0).sample(entities_with_abstracts(options.data), options.entities)})
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for path in dbpedia_files(options.data):
            shutil.copy(path, folder)
        Path(folder, "large.nt").write_text("".join(f"<{s}> <{p}> {o} .\n" for s, p, o in large))
        for cap in (500, 10_000):
            with virtuoso(Path(folder), cap) as url, connect(load_settings(db=f"{folder}/{cap}.sqlite")) as context:
                loading.load(context, [url])
                with timed() as spent:
                    running.run(context, map(to_submission, uris), concurrency=1)
                stored = Graph(context.database, graph.profile, 1e9).describe(list(map(key_of, uris)))
            differing = [iri for iri in uris if iri not in stored or not agrees(stored[iri].description, graph)]
            rows.append([f"{cap:,}", f"{len(uris):,}", len(differing), f"{spent.wall:.0f} s"])
            require(not differing, f"at a cap of {cap}, {len(differing)} differ, such as {differing[:5]}")
    print_table(["row cap", "entities", "that differ", "time"], rows)


if __name__ == "__main__":
    main()
