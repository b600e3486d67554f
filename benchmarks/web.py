"""The web page: a crawl from the home page that must find no dead link, and how soon each kind of page comes."""

import random
import socket
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import httpx
import numpy as np

from api_client import Client
from benchmarks.common import arguments, dbpedia_files, print_table, require
from benchmarks.processes import kgbrief
from tests.support.crawl import Visit, crawl, kind_of
from tests.support.product import service, sql, started
from tests.support.servers import free_port, wait_until

MEDIAN_LIMIT_SECONDS = 0.1
LEAST_VISITS = 5
"""A kind with fewer pages, such as the home page, is visited again."""
SEARCHES = 40
DOCUMENTS = 50


def build(name: str, data: Path, db: str) -> None:
    """Enrich a graph, and learn its topics."""
    files = {"museum": [data / "cards/museum.ttl.gz"], "wikidata": [data / "wikidata"], "dbpedia": dbpedia_files(data)}
    if name == "demo":
        kgbrief("demo", "--db", db)
    else:
        kgbrief("run", *(word for path in files[name] for word in ("--source", path)), "--db", db)
    kgbrief("topics", "--db", db)


def add_documents(url: str, labels: list[str]) -> None:
    """Link some texts that name entities, which also builds the index of names."""
    chance = random.Random(0)
    texts = {
        f"note {number}": " ".join(f"She wrote about {label} that year." for label in chance.sample(labels, 5))
        for number in range(DOCUMENTS)
    }
    with Client(url, timeout=600) as client:
        client.wait(client.submit_documents(texts))


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def idle_service(db: str) -> Iterator[tuple[str, Callable[[], float]]]:
    """A new service with nothing cached and no workers. Yields its URL and the clock of its CPU time."""
    port = free_port()
    with started("serve", "--db", db, "--port", port, "--broker", "memory://") as process:
        wait_until(lambda: is_listening(port), 300)
        httpx.get(f"http://127.0.0.1:{port}/health", timeout=600)
        clock = ~process.pid << 3 | 2  # what Linux's clock_getcpuclockid gives
        yield f"http://127.0.0.1:{port}", lambda: time.clock_gettime(clock)


def visit(db: str, most_of_a_kind: int) -> list[Visit]:
    """Crawl, with searches for whole labels and for their first words as further starting points."""
    labels = [label for (label,) in sql(db, "SELECT label FROM report_entities ORDER BY uri")]
    chosen = random.Random(0).choices(labels, k=SEARCHES // 2)
    searches = [f"/?{urlencode({'q': query})}" for label in chosen for query in (label, label.split()[0])]
    if len(sql(db, "SELECT key FROM documents")) < DOCUMENTS:  # a kept database has them
        with service("--db", db) as url:
            add_documents(url, labels)
    with idle_service(db) as (url, cpu_clock):
        visits = list(crawl(url, most_of_a_kind or None, list(dict.fromkeys(["/", *searches])), cpu_clock))
        counts = Counter(kind_of(page.address) for page in visits)
        rare = [page.address for page in visits if counts[kind_of(page.address)] < LEAST_VISITS]
        for _ in range(LEAST_VISITS):
            visits += [next(crawl(url, None, [address], cpu_clock)) for address in rare]
        return visits


def report(name: str, db: str, visits: list[Visit]) -> list[str]:
    """Print the times, and return what is wrong. A kind's first page may load models, and so is shown apart."""
    faults = [f"{page.address} on {page.found_on} gave {page.status}" for page in visits if page.status != 200]
    entities, pages = sql(db, "SELECT count(*) FROM report_entities")[0][0], {page.address for page in visits}
    print(f"{name}: {entities:,} entities, {len(pages):,} pages, {len(faults)} dead links\n")
    by_kind, rows = defaultdict(list), []
    for page in visits:
        by_kind[kind_of(page.address)].append(page)
    for kind, (first, *later) in sorted(by_kind.items()):
        cpu = np.percentile([page.cpu_seconds for page in later], [50, 95, 100])
        seconds = first.cpu_seconds, *cpu, np.median([page.seconds for page in later])
        rows.append([kind, 1 + len(later), *(f"{1e3 * taken:.0f} ms" for taken in seconds)])
        if cpu[0] > MEDIAN_LIMIT_SECONDS:
            faults.append(f"{kind} is slow on {name}")
    print_table(["page", "visits", "CPU, first", "median", "95th percentile", "slowest", "clock, median"], rows)
    return faults


def main() -> None:
    options = arguments(__doc__, graphs="demo,museum,wikidata,dbpedia", most_of_a_kind=300, keep="")
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.graphs.split(","):
            db = f"{options.keep or scratch}/{name}.db"
            if not Path(db).exists():
                build(name, options.data, db)
            faults += report(name, db, visit(db, options.most_of_a_kind))
    require(not faults, "\n".join(faults))


if __name__ == "__main__":
    main()
