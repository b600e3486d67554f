"""Descriptions fetched from real Oxigraph, Virtuoso and Jena ARQ servers, against those read from the files."""

import gzip
import random
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from pyoxigraph import RdfFormat, parse

from api_client import blank_nodes
from api_client.addresses import AddressGuard, origin_of
from api_client.entities import Document, Fetched, Links
from api_client.rdf import Triple
from api_client.sparql import Endpoint, SparqlSource
from api_client.sparql.incoming import PROBE_LIMIT, SORT_LIMIT
from api_client.web import Web
from benchmarks.common import arguments, dbpedia_files, entities_with_abstracts, print_table, require, timed
from benchmarks.graphs import triples_in
from models.graph.description import INCOMING_CAP
from tests.support import servers

EX = "http://kb.example/"
GRAPH = EX + "graph"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
JENA_JARS = """jena-arq jena-base jena-core jena-iri slf4j-api slf4j-nop commons-lang3 commons-io commons-codec
commons-compress commons-csv guava gson dexx.collection thrift protobuf jsonld-java titanium-json-ld jakarta.json-api
jackson-core jackson-databind jackson-annotations httpclient httpcore"""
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
def virtuoso(files: list[Path], cap: int) -> Iterator[servers.Server]:
    sql_port, http_port = servers.free_port(), servers.free_port()
    command = [servers.program("virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini"]
    url = f"http://127.0.0.1:{http_port}/sparql?default-graph-uri={GRAPH}"
    with tempfile.TemporaryDirectory() as folder:
        for path in files:
            shutil.copy(path, folder)
        Path(folder, "virtuoso.ini").write_text(INI.format(sql_port=sql_port, http_port=http_port, cap=cap))
        with servers.Server(command, http_port, url, cwd=folder) as running:
            script = f"ld_dir('.', '*.gz', '{GRAPH}'); rdf_loader_run(); checkpoint;"
            client = [servers.program("isql-vt"), f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={script}"]
            servers.wait_until(lambda: subprocess.run(client, capture_output=True).returncode == 0, 600, 1)
            yield running


@contextmanager
def jena(files: list[Path]) -> Iterator[servers.Server]:
    port = servers.free_port()
    jars = [f"/usr/share/java/{name}.jar" for name in JENA_JARS.split()]
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile("/usr/share/java/jena-core.jar") as core:
        # Debian's build has these messages in another folder than the classes that load them.
        core.extract("org/apache/jena/ext/xerces/impl/xpath/regex/message.properties", folder)
        class_path = ":".join([*jars, f"{folder}/org/apache/jena/ext"])
        command = [servers.program("java"), "-cp", class_path, Path(__file__).with_name("ArqEndpoint.java")]
        with servers.Server([*command, port, *files], port, f"http://127.0.0.1:{port}/sparql") as running:
            yield running


ENGINES = {
    "oxigraph": servers.oxigraph,
    "virtuoso-500": partial(virtuoso, cap=500),
    "virtuoso-10000": partial(virtuoso, cap=10_000),
    "jena": jena,
}


def write_hard_cases(path: Path) -> list[str]:
    """Write an entity past every row cap, a hub past the probe's limit, and works with blank nodes and lists."""
    lines = [f"@prefix : <{EX}> ."]
    lines += [f':large :p{number % 7} "value {number}" .' for number in range(12_000)]
    lines += [f":fan{number} :likes :hub ." for number in range(PROBE_LIMIT + 1)]
    lines += [f':hub <{LABEL}> "hub"@{tag} .' for tag in ("de", *(f"qa{letter}" for letter in "abcdefghijk"))]
    lines += [f":fan{number} :follows :hub ." for number in range(SORT_LIMIT)]
    lines += [":large :avoids :hub ; :watches :hub ."]
    for number in range(100):
        authors = " ".join(f'[ :name "author {place} of {number}" ]' for place in range(number % 9))
        lines += [
            f':work{number} :made [ :by :large ; :when [ :begins [ :year "{1900 + number}" ] ] ] ;',
            f'  :size [ :cm "{number}" ], [ :cm "7" ] ; :credits [ :authors ( {authors} :large ) ] ;',
            f'  <{LABEL}> "Werk"@de, "Werch"@de-at, "Œuvre"@fr .' if number % 2 else f'  <{LABEL}> "Œuvre"@fr .',
        ]
    triples = parse("\n".join(lines), RdfFormat.TURTLE)
    path.write_bytes(gzip.compress("".join(f"{triple} .\n" for triple in triples).encode()))
    return [EX + "large", EX + "hub", *(f"{EX}work{number}" for number in range(100))]


class Files:
    """The graph as its files have it."""

    def __init__(self, triples: Iterator[Triple]) -> None:
        self.outgoing: Document = {}
        self.incoming: Document = {}
        for subject, predicate, value in triples:
            self.outgoing.setdefault(subject, {}).setdefault(predicate, []).append(value)
            if not value.startswith('"'):
                self.incoming.setdefault(value, {}).setdefault(predicate, []).append(subject)

    def links_to(self, iri: str) -> int:
        return sum(map(len, self.incoming.get(iri, {}).values()))

    def has_same_outgoing(self, fetched: Fetched) -> bool:
        own = blank_nodes.relabel(fetched.iri, blank_nodes.closure(self.outgoing.get(fetched.iri, {}), self.outgoing))
        return (comparable(fetched.outgoing), fetched.helpers) == (comparable(own.outgoing), own.blank_nodes)

    def has_same_incoming(self, fetched: Fetched) -> bool:
        """Each predicate must have its first 100 subjects, or any 100 if they are too many to sort."""
        everything = {predicate: sorted(set(terms)) for predicate, terms in self.incoming.get(fetched.iri, {}).items()}
        first = {predicate: terms[:INCOMING_CAP] for predicate, terms in everything.items()}
        found = fetched.incoming or {}
        if found.keys() != first.keys() or fetched.truncated != (first != everything):
            return False
        for predicate, terms in found.items():
            named = {term for term in terms if not blank_nodes.is_blank(term)}
            allowed = everything if len(everything[predicate]) > SORT_LIMIT else first
            if len(terms) != len(first[predicate]) or not named <= set(allowed[predicate]):
                return False
        return True

    def german_labels(self, iri: str) -> set[str]:
        """The labels in German or in no language, or else all."""
        labels = set(self.outgoing.get(iri, {}).get(LABEL, ()))
        return {label for label in labels if label.endswith(('"', "@de", "@de-at"))} or labels


def comparable(links: Links) -> dict[str, set[str]]:
    """Virtuoso and Oxigraph rewrite typed literals, so only their presence can be compared."""
    return {
        predicate: {"typed" if term.startswith('"') and term.endswith(">") else term for term in terms}
        for predicate, terms in links.items()
    }


def differing(url: str, entities: list[str], files: Files) -> list[str]:
    with closing(Web(AddressGuard([origin_of(url)]))) as web:
        source = SparqlSource(Endpoint(web, url), INCOMING_CAP)
        source.use_languages(["de"])
        outcomes = source.describe(entities)
        labels = source.look_up(entities, [LABEL])
    return [
        iri
        for iri, fetched in outcomes.items()
        if not isinstance(fetched, Fetched)
        or not (files.has_same_outgoing(fetched) and files.has_same_incoming(fetched))
        or set(labels[iri].get(LABEL, ())) != files.german_labels(iri)
    ]


def main() -> None:
    options = arguments(__doc__, entities=1000, engines=",".join(ENGINES))
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as folder:
        paths = [*dbpedia_files(options.data), Path(folder, "hard.nt.gz")]
        hard_cases = write_hard_cases(paths[-1])
        files = Files(triples_in(paths))
        hubs = sorted(files.outgoing, key=files.links_to, reverse=True)[:20]
        sample = random.Random(0).sample(entities_with_abstracts(options.data), options.entities)
        entities = list(dict.fromkeys([*hard_cases, *hubs, *sample]))
        for name in options.engines.split(","):
            with ENGINES[name](paths) as server, timed() as spent:
                wrong = differing(server.url, entities, files)
            rows.append([name, f"{len(entities):,}", len(wrong), f"{spent.wall:.0f} s"])
            if wrong:
                failures.append(f"{name} differs on {wrong[:5]}")
    print_table(["engine", "entities", "that differ", "time"], rows)
    require(not failures, "; ".join(failures))


if __name__ == "__main__":
    main()
