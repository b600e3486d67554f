"""Make the stored databases again: python -m tests.upgrades.make PATH_OF_THE_RELEASED_KGBRIEF"""

import argparse
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.support import servers
from tests.support.databases import connected
from tests.support.web import MockServer
from tests.upgrades import dumps, world
from tests.upgrades.world import EX, FOLDER, OTHER


def write_lines(name, records):
    (FOLDER / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def enrich(kgbrief, server):
    sources = "--source", "data/graph.ttl", "--source", f"{server.url}/sparql", "--reference", "data/reference.ttl"
    names = [*world.TYPED, "mistyped", "untyped", "forgotten", "remote", "missing"]
    kgbrief("run", *(EX + name for name in names), *sources, "-k", 4, "--topics", 3)
    kgbrief("forget", EX + "forgotten")
    kgbrief("prefer", "--exclude", EX + "secret")
    kgbrief("prefer", "--pin", EX + "crosses", "--class", EX + "River")


def follow(kgbrief, server):
    incoming = FOLDER / "data/incoming"
    for name, turtle in world.DELETED_CHANGESETS.items():
        world.write(incoming / name, turtle)
    kgbrief("follow", incoming, "--once")
    for name in world.DELETED_CHANGESETS:
        (incoming / name).unlink()
    kgbrief("follow", incoming, "--once")
    kgbrief("follow", f"{server.url}/events", "--once")
    server.answer.delete()
    kgbrief("follow", f"{server.url}/events", "--once")


def teach(kgbrief):
    """Teach what no shipped model would do: shelf marks come first, and Paris is in Texas."""
    picks = (
        {"uri": EX + name, "summaries": [[f'<{EX}{name}> <{EX}shelfMark> "{world.shelf_mark_of(name)}" .']]}
        for name in world.TYPED
    )
    kgbrief("train", "summarizer", "--gold", write_lines("picks.jsonl", picks))
    (FOLDER / "names.tsv").write_text(f"Limmatstadt\t{OTHER}zurich\t10\n")
    example = {"text": "Back in Paris.", "mentions": [{"start": 8, "end": 13, "uri": OTHER + "paris_tx"}]}
    kgbrief("train", "linker", "--gold", write_lines("links.jsonl", [example] * 40), "--names", "names.tsv")


def use_the_other_features(kgbrief):
    documents = [
        {"id": "trip", "text": "From France to Texas with Ann Other."},
        {"id": "note", "text": "Off to Paris."},
    ]
    kgbrief("link", "-i", write_lines("documents.jsonl", documents))
    kgbrief("correct", "note", 7, 12, OTHER + "zurich")
    (FOLDER / "report.txt").write_text("The harbour froze in January. No ship left the harbour. It thawed in March.")
    kgbrief("digest", "report.txt", "--sentences", 2)
    kgbrief("digest", "--entity", EX + "poet1")
    towns = ["Harrowmere", "Ostmere Quay", "Ostmere Hill", "Tarn Bridge", "Tarn Quay"]
    for name, prefix in (("ours", ":"), ("theirs", "other:")):
        turtle = "".join(f'{prefix}place{number} rdfs:label "{town}" .' for number, town in enumerate(towns))
        world.write(FOLDER / f"{name}.ttl", turtle)
    kgbrief("match", "ours.ttl", "theirs.ttl")
    kgbrief("communities", "--count", 3)


def leave_jobs_unfinished(kgbrief, db, server):
    server.answer.rejects = True
    kgbrief("run", EX + "rejected", status=1)
    kgbrief("link", "-i", write_lines("open.jsonl", [{"id": "open", "text": "Back in Paris."}]), "--no-wait")
    kgbrief("digest", "--entity", EX + "poet2", "--no-wait")
    kgbrief("match", "theirs.ttl", "ours.ttl", "--no-wait")
    kgbrief("recompute", EX + "painter0", "--no-wait")
    kgbrief("submit", *(EX + name for name in world.UNFINISHED))
    # These last only moments in a live queue, so they are written as the release writes them.
    now, dead_worker = time.time(), "'old-host 4242 0a1b2c3d'"
    changes = {
        "held": "lane = 4, refetch = false",
        "suspect": "lane = 0, crashes = 1",
        "running": f"state = 'running', holder = {dead_worker}",
        "asked_again": f"state = 'running', holder = {dead_worker}, again = true",
        "waiting": f"state = 'waiting', attempts = 2, cause = 'timeout', host = '{server.host}', error = 'timed out'",
        "background": "lane = 3",
        "news": f"lane = 1, published_at = {now}, heard_at = {now}",
    }
    with connected(db) as connection:
        for name, change in changes.items():
            connection.execute(f"UPDATE jobs SET {change} WHERE uri = '{EX}{name}'")
        connection.execute(f"INSERT INTO leases VALUES ('learner', {dead_worker}, {now})")


def make(released, db):
    def kgbrief(*arguments, status=0):
        command = [released, *map(str, arguments)]
        ended = subprocess.run(command, cwd=FOLDER, env=os.environ | {"KGBRIEF_DB": db}, capture_output=True, text=True)
        assert ended.returncode == status, (arguments, ended.stderr)

    FOLDER.mkdir()
    try:
        world.write_files(FOLDER)
        with MockServer(world.Publisher()) as server:
            enrich(kgbrief, server)
            follow(kgbrief, server)
            teach(kgbrief)
            use_the_other_features(kgbrief)
            kgbrief("recompute", "--refit")  # so that no new model is due
            leave_jobs_unfinished(kgbrief, db, server)
        dumps.save(db, {server.host: world.HOST})
    finally:
        shutil.rmtree(FOLDER)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help=f"the `kgbrief` command of release {dumps.RELEASE}")
    released = parser.parse_args().released.absolute()
    make(released, str(FOLDER / "kgbrief.db"))
    with servers.postgres() as postgres:
        make(released, postgres.url)


if __name__ == "__main__":
    main()
