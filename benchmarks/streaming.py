"""`dbpedia` published as a feed: the time from an event to its SQL row, and a soak of repeated edits."""

import json
import os
import queue
import random
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, dbpedia_files, print_table
from benchmarks.graphs import triples_in
from tests.support import servers
from tests.support.product import children_of, started
from tests.support.web import MockServer, Reply

BACKLOG = 100_000
SECONDS_AT_A_RATE = 12
UNFINISHED = "SELECT count(*) FROM jobs WHERE state = 'queued' OR state = 'running'"


class Stream:
    """`kgbrief follow` with no broker, on SQLite, reading events that this object publishes."""

    def __init__(self, db: str, events: queue.Queue, follower: subprocess.Popen) -> None:
        self.db, self._events, self._follower = db, events, follower
        self.published = 0

    def ask(self, query: str, *parameters: object) -> list[tuple]:
        with closing(sqlite3.connect(self.db, timeout=30)) as connection:
            return connection.execute(query, parameters).fetchall()

    def publish(self, uris: Sequence[str]) -> None:
        self.published += len(uris)
        self._events.put("".join(f"data: {json.dumps({'uri': uri})}\n\n" for uri in uris))

    def drain(self) -> None:
        taken_in = "SELECT sum(events) FROM feeds"
        servers.wait_until(
            lambda: self.ask(taken_in) == [(self.published,)] and self.ask(UNFINISHED) == [(0,)], 900, 0.2
        )

    def latencies(self, uris: list[str], rate: int) -> np.ndarray:
        """Seconds from publishing each URI until a reader sees its row."""
        began, sent, pending, found = time.monotonic(), 0, {}, []
        while sent < len(uris) or pending:
            due = uris[sent : int((time.monotonic() - began) * rate)]
            pending |= dict.fromkeys(due, time.monotonic())
            self.publish(due)
            sent += len(due)
            query = "SELECT uri FROM report_entities WHERE uri IN (SELECT value FROM json_each(?))"
            found += [time.monotonic() - pending.pop(uri) for (uri,) in self.ask(query, json.dumps(list(pending)))]
            time.sleep(0.03)
        return np.array(found)

    def usage(self) -> tuple[float, int]:
        """CPU seconds and resident megabytes of the follower and its helpers."""
        pids = self._follower.pid, *children_of(self._follower)
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
        seconds = sum(int(each[11]) + int(each[12]) for each in stats) / os.sysconf("SC_CLK_TCK")
        return seconds, sum(int(each[21]) for each in stats) * os.sysconf("SC_PAGE_SIZE") >> 20


@contextmanager
def following(endpoint: str, **env: str) -> Iterator[Stream]:
    events: queue.Queue[str] = queue.Queue()
    with ExitStack() as stack:
        db = stack.enter_context(tempfile.TemporaryDirectory()) + "/kg.db"
        reply = Reply(iter(events.get, None), headers={"Content-Type": "text/event-stream"})
        feed = stack.enter_context(MockServer(lambda _: reply))
        command = "follow", feed.url, "--source", endpoint, "--db", db
        follower = stack.enter_context(
            started(*command, env=env | {"KGBRIEF_TIMEOUT_SECONDS": "3600"}, stderr=subprocess.DEVNULL)
        )
        servers.wait_until(lambda: feed.requests)
        yield Stream(db, events, follower)


def latency(endpoint: str, uris: list[str]) -> None:
    def row(situation: str, rate: int) -> list[str]:
        seconds = stream.latencies([uris.pop() for _ in range(rate * SECONDS_AT_A_RATE)], rate)
        return [situation, f"{rate:,}", *(f"{value:.2f} s" for value in np.percentile(seconds, [50, 99]))]

    with following(endpoint) as stream:
        row("warming up", 200)
        rows = [row("new database", 200)]
        backlog = "\n".join(uris.pop() for _ in range(BACKLOG)).encode()
        subprocess.run([servers.program("kgbrief"), "submit", "-i", "-", "--db", stream.db], input=backlog, check=True)
        rows.append(row(f"behind a backlog of {BACKLOG:,}", 200))
        print(f"{stream.ask(UNFINISHED)[0][0]:,} of the backlog were left when that ended\n")
        for rate in (400, 800, 1200, 1600):
            stream.drain()
            rows.append(row("after the backlog", rate))
    print_table(["situation", "entities a second", "median", "99th percentile"], rows)


def soak(endpoint: str, uris: list[str]) -> None:
    entities, rows = uris[:50_000], []
    with following(endpoint, KGBRIEF_KEEP_SECONDS="20") as stream:
        for _ in range(10):
            cpu_before = stream.usage()[0]
            random.shuffle(entities)
            for start in range(0, len(entities), 1000):
                stream.publish(entities[start : start + 1000])
            stream.drain()
            cpu, megabytes = stream.usage()
            size = stream.ask("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0] >> 20
            each = (cpu - cpu_before) / len(entities) * 1e3
            rows.append([f"{stream.published:,}", f"{megabytes} MB", f"{size} MB", f"{each:.2f} ms"])
    print_table(["events", "memory, all processes", "database", "CPU for each event"], rows)


def main() -> None:
    options = arguments(__doc__, parts="latency,soak")
    uris = [subject for subject, _, _ in triples_in([options.data / "dbpedia/labels.nt.gz"])]
    random.Random(0).shuffle(uris)
    with servers.oxigraph(dbpedia_files(options.data)) as endpoint:
        for part in (latency, soak):
            if part.__name__ in options.parts:
                part(endpoint.url, uris.copy())


if __name__ == "__main__":
    main()
