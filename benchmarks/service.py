"""The service on all of `dbpedia`: how fast it takes URIs, and how soon it answers while workers write."""

import http.client
import json
import random
import time
from contextlib import ExitStack
from urllib.parse import urlencode

import numpy as np

from api_client import Client
from benchmarks.common import arguments, dbpedia_files, new_database, print_table, require, timed
from benchmarks.processes import kgbrief
from tests.support import servers
from tests.support.product import service, sql, started
from tests.support.servers import wait_until

READS, SUBMITTED, SEARCHES = 5000, 200_000, 30


def milliseconds(url: str, paths: list[str]) -> np.ndarray:
    connection, taken = http.client.HTTPConnection(url.removeprefix("http://")), []
    for path in paths:
        began = time.perf_counter()
        connection.request("GET", path)
        answer = connection.getresponse()
        body = answer.read()
        taken.append(1e3 * (time.perf_counter() - began))
        require(answer.status == 200 and json.loads(body), f"{path} gave {answer.status}")
    return np.array(taken)


def measure(files: list, db: str, broker: tuple[str, ...], workers: int) -> list[str]:
    def written() -> int:
        return sql(db, "SELECT coalesce(sum(jobs), 0) FROM throughput WHERE ended_at > :since", since=began)[0][0]

    kgbrief("run", *(word for path in files for word in ("--source", path)), "--db", db)
    entities = sql(db, "SELECT uri, label FROM report_entities")
    chosen = random.Random(0).choices(entities, k=READS)
    with ExitStack() as stack:
        url = stack.enter_context(service("--db", db, "--concurrency", workers, *broker))
        client = stack.enter_context(Client(url, timeout=600))
        if broker:
            stack.enter_context(started("worker", "--db", db, "--concurrency", workers, *broker))
        began = time.time()
        kgbrief("recompute", "--no-wait", "--db", db)
        before = wait_until(written)
        reads = milliseconds(url, [f"/api/entity?{urlencode({'uri': uri})}" for uri, _ in chosen])
        meanwhile = written() - before
        require(meanwhile and client.status().jobs["queued"], "the workers were not writing all the while")
        with timed() as submitting:
            receipt = client.submit(f"http://dbpedia.org/resource/New_entity_{n}" for n in range(SUBMITTED))
        require(len(set(receipt.jobs)) == SUBMITTED, "not all were queued")
    with service("--db", db, "--broker", "memory://") as url, Client(url, timeout=600) as client:
        searches = milliseconds(url, [f"/api/search?{urlencode({'q': label})}" for _, label in chosen[:SEARCHES]])
        with timed() as indexing:
            client.link("Paris")
    return [
        "PostgreSQL, Celery" if broker else "SQLite, embedded",
        f"{len(entities):,}",
        f"{SUBMITTED / submitting.wall:,.0f}",
        *(f"{np.percentile(reads, each):.1f} ms" for each in (50, 99)),
        f"{meanwhile / reads.sum() * 1e3:,.0f}",
        f"{np.median(searches):.0f} ms",
        f"{indexing.wall:.0f} s",
    ]


def main() -> None:
    options = arguments(__doc__, databases="sqlite,postgresql", workers=2)
    files = dbpedia_files(options.data)

    def row(name: str) -> list[str]:
        if name == "sqlite":
            with new_database(None) as db:
                return measure(files, db, (), options.workers)
        with servers.postgres() as postgres, servers.redis() as redis:
            return measure(files, postgres.url, ("--broker", redis.url), options.workers)

    header = ["database", "entities", "URIs a second", "read, median", "99th percentile", "written a second"]
    print_table([*header, "search", "first link"], map(row, options.databases.split(",")))


if __name__ == "__main__":
    main()
