"""Whoever is suspended past a lease, stores nothing stale on waking."""

import itertools
import signal

from tests.support.databases import connected
from tests.support.graphs import EX, PREFIXES, write
from tests.support.interruptions import forked, nth
from tests.support.product import job_states, labels, sql
from tests.support.views import values
from tests.support.web import Sparql

SHORT_LEASE = {"KGBRIEF_LEASE_SECONDS": "0.2"}


def edition(number):
    return f':ada a schema:Person ; rdfs:label "Ada {number}" ; schema:alternateName "Ada Quill" ; :page {number} .'


def suspensions(db, lease, command, every, first=1):
    """Suspend `command(step)` before some transactions that it begins under a lease, in turn, and end that lease."""

    def is_held():
        return bool(sql(db, "SELECT name FROM leases WHERE name = :name", name=lease))

    for step in itertools.count(first, every):
        with forked(*command(step), how=signal.SIGSTOP, at=nth(step, is_held)) as sleeper:
            if sleeper.wait() is not None:
                assert step > first, sleeper.printed
                return
            with connected(db) as connection:
                connection.execute("DELETE FROM leases")  # as happens to those that have run out
            yield step, sleeper


def test_a_suspended_reload_loses_nothing(kgbrief, any_db):
    def reload(step):
        return "load", "--source", write("g.ttl", edition(step))

    kgbrief("run", "--source", write("g.ttl", edition(0)))
    for step, sleeper in suspensions(any_db, "loader", reload, every=3):
        kgbrief("load", "--source", write("other.ttl", f":other :page {step} ."))
        if sleeper.resume() != 0:
            kgbrief(*reload(step))
        kgbrief("recompute")
        assert labels(any_db).get(EX + "ada") == f"Ada {step}", (step, sleeper.printed)


def test_a_suspended_indexer_stores_no_old_names(kgbrief, db):
    def link(step):
        return "link", "We met Ada Quill.", "--source", write("g.ttl", edition(step)), "--no-wait"

    kgbrief(*link(0))
    for step, sleeper in suspensions(db, "indexer", link, every=4):
        kgbrief(*link(100 + step))
        sleeper.resume()
        (found,) = kgbrief("link", "We met Ada Quill.", "--format", "json").json
        assert found["label"] == f"Ada {100 + step}", step


def test_a_suspended_learner_publishes_no_old_model(kgbrief, db):
    def version():
        return kgbrief("status", "--format", "json").json["model"]

    kgbrief("run", "--source", write("g.ttl", edition(0)))
    for step, sleeper in suspensions(db, "learner", lambda _: ("recompute", "--refit"), every=12, first=5):
        kgbrief("run", "--source", write("g.ttl", edition(0) + "".join(f":new{n} :knows :ada ." for n in range(step))))
        newer = version()
        sleeper.resume()
        assert version() == newer, step
        kgbrief("show", EX + "ada", "--explain")


def test_a_suspended_job_stores_no_old_result(kgbrief, any_db, serve):
    server = serve(Sparql(PREFIXES + edition(0)))
    kgbrief("run", EX + "ada", "--source", server.url)
    for step in itertools.count(1, 3):
        server.answer = Sparql(PREFIXES + edition(step))
        while_running = nth(step, lambda: "running" in job_states(any_db))
        with forked("run", EX + "ada", how=signal.SIGSTOP, at=while_running, env=SHORT_LEASE) as sleeper:
            if sleeper.wait() is not None:
                break
            server.answer = Sparql(PREFIXES + edition(100 + step))
            kgbrief("run", EX + "ada")
            assert sleeper.resume() == 0
        assert str(100 + step) in values(any_db, "ada"), step
    assert step > 1
