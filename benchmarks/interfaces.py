"""Every feature through every interface that has it, on a small and a large input, beside a baseline.

Times are by the clock, on SQLite. Commands count their start, and so do their baselines; a service is running already,
and is compared with the baseline's work alone. "Worker" is a command that waits for a Celery worker on Redis.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import httpx

from api_client import Client
from api_client.records import Receipt
from benchmarks import baselines
from benchmarks.common import arguments, print_table, require
from benchmarks.processes import Usage, kgbrief, run, watched
from benchmarks.workloads import Workload, make_workload
from tests.support import servers
from tests.support.product import service, started
from workers.batching import in_batches
from workers.db.schema import open_database

Steps = Iterator[tuple[str, Callable[[], object]]]
ROOT = Path(__file__).parents[1]
INTERFACES = ("command", "worker", "HTTP", "client")
JOBS = {
    "enrich": ("run", "--source", "graph.nt.gz"),
    "link": ("link", "-i", "texts.jsonl", "--format", "csv"),
    "digest": ("digest", "-i", "papers.jsonl"),
    "match": ("match", "a.nt", "b.nt", "--format", "csv"),
    "align": ("align", "a-ontology.nt", "b-ontology.nt", "--format", "csv"),
    "communities": ("communities",),
}


def commands(jobs: dict[str, tuple[str, ...]], *options: str) -> Steps:
    for feature, words in jobs.items():
        yield feature, lambda words=words: kgbrief(*words, *options)


def by_command(load: Workload) -> Steps:
    others = {"export": ("export", "summaries"), "topics": ("topics",)}
    shown = {"read": ("show", *load.looked_up)} if len(load.looked_up) == 1 else {}
    yield from commands(JOBS | shown | others, "--db", "command.db")


def by_worker(load: Workload) -> Steps:
    open_database("worker.db").close()
    with servers.redis() as redis, started("worker", *(shared := ("--db", "worker.db", "--broker", redis.url))):
        servers.wait_until(lambda: json.loads(kgbrief("status", *shared, "--format", "json"))["workers"])
        yield from commands(JOBS, *shared)


@contextmanager
def serving(db: str) -> Iterator[tuple[str, Client]]:
    with service("--db", db, "--concurrency", 2) as url, Client(url) as client:
        time.sleep(3)  # its workers are starting
        yield url, client


def by_http(load: Workload) -> Steps:
    """Bare requests, except that the client waits for jobs."""
    with serving("http.db") as (url, client):
        http = httpx.Client(base_url=url, timeout=600, event_hooks={"response": [httpx.Response.raise_for_status]})

        def work(path: str, bodies: list[dict]) -> bool:
            jobs = [job for body in bodies for job in http.post(path, json=body).json()["jobs"]]
            return all_done(client, Receipt(jobs, []))

        def enrich() -> bool:
            kgbrief("load", "--source", "graph.nt.gz", "--db", "http.db")
            return work("/api/entities", [{"uris": batch} for batch in in_batches(load.uris, 10_000)])

        def reconcile(names: list[str]) -> object:
            return http.post("/reconcile", data={"queries": json.dumps({n: {"query": n} for n in names})}).json()

        documents = [{"id": name, "text": text} for name, text in load.texts.items()]
        yield "enrich", enrich
        yield "link", lambda: work("/api/documents", [{"documents": documents}])
        yield "link at once", lambda: [http.post("/api/link", json=each).json() for each in documents]
        yield "digest", lambda: work("/api/digests", [{"documents": [{"text": each} for each in load.papers]}])
        yield "read", lambda: [http.get("/api/entity", params={"uri": uri}).json() for uri in load.looked_up]
        yield "reconcile", lambda: list(map(reconcile, in_batches(load.names, 100)))


def by_client(load: Workload) -> Steps:
    with serving("client.db") as (_, client):

        def enrich() -> bool:
            kgbrief("load", "--source", "graph.nt.gz", "--db", "client.db")
            return all_done(client, client.submit(load.uris))

        yield "enrich", enrich
        yield "link", lambda: all_done(client, client.submit_documents(load.texts))
        yield "link at once", lambda: list(map(client.link, load.texts.values()))
        yield "digest", lambda: client.digest(load.papers)
        yield "read", lambda: list(map(client.entity, load.looked_up))
        yield "export", lambda: sum(1 for _ in client.entities())


def all_done(client: Client, receipt: Receipt) -> bool:
    return {job.state for job in client.wait(receipt)} == {"done"}


def measure(load: Workload, interfaces: list[str]) -> Iterator[list[str]]:
    usages: dict[str, dict[str, Usage]] = {}
    for interface, steps in zip(INTERFACES, (by_command, by_worker, by_http, by_client), strict=True):
        for feature, step in steps(load) if interface in interfaces else ():
            with watched() as usage:
                require(step(), f"{feature} by {interface} gave nothing")
            usages.setdefault(feature, {})[interface] = usage
            print(f"{feature} by {interface}: {usage.seconds:.2f} s", file=sys.stderr)
    measured: dict[str, tuple[float, float]] = {}
    for feature, by_interface in usages.items():
        name = feature.split()[0]
        baseline = getattr(baselines, name, None)
        if baseline and name not in measured:
            with watched() as whole:
                work = float(run([sys.executable, "-P", baselines.__file__, name], env={"PYTHONPATH": str(ROOT)}))
            measured[name] = whole.seconds, work
        cells = []
        for interface in INTERFACES:
            cell = ""
            if usage := by_interface.get(interface):
                cell = f"{usage.seconds:.3g} s, {usage.largest:,} MB"
                if baseline:
                    cell += f", {measured[name][interface in ('HTTP', 'client')] / usage.seconds:.2g}×"
            cells.append(cell)
        yield [feature, load.sizes[feature], *cells, baseline.__doc__ if baseline else ""]


def main() -> None:
    options = arguments(__doc__, sizes="small,large", interfaces=",".join(INTERFACES))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        warm_up = make_workload(options.data.resolve(), Path(folder, "warm-up"), False)
        with chdir(warm_up.folder):
            for _, step in by_command(warm_up):
                step()  # so that no row pays for compiling
        for size in options.sizes.split(","):
            load = make_workload(options.data.resolve(), Path(folder, size), size == "large")
            with chdir(load.folder):
                rows += measure(load, options.interfaces.split(","))
    features = list(dict.fromkeys(row[0] for row in rows))
    print_table(["feature", "input", *INTERFACES, "baseline"], sorted(rows, key=lambda row: features.index(row[0])))


if __name__ == "__main__":
    main()
