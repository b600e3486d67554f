"""No one job, process or lock holds up the queue."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support import servers
from tests.support.databases import connected, is_postgres
from tests.support.faults import QUIET
from tests.support.graphs import EX, books, library, write
from tests.support.interruptions import forked
from tests.support.product import job_states, labels, service, sql, started
from tests.support.servers import wait_until


@pytest.fixture
def postgres_db(postgres_url, start, monkeypatch):
    monkeypatch.setenv("KGBRIEF_DB", url := start(servers.scratch_database, postgres_url))
    return url


def add_trigger(db, event, condition, statement):
    """Have PostgreSQL run a statement for each row of `event`, such as `UPDATE ON jobs`, that meets `condition`."""
    with connected(db) as connection:
        connection.execute(
            f"""CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NEW; END $$;
            CREATE TRIGGER fault BEFORE {event} FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION fault()"""
        )


def add_constraint(db, event, forbidden):
    if is_postgres(db):
        add_trigger(db, event, forbidden, "RAISE check_violation USING MESSAGE = 'house rule'")
        return
    with connected(db) as connection:
        connection.execute(
            f"CREATE TRIGGER fault BEFORE {event} WHEN {forbidden} BEGIN SELECT RAISE(ABORT, 'house rule'); END"
        )


@contextmanager
def jobs_locked(db):
    with connected(db) as connection, connection.transaction():
        connection.execute("LOCK TABLE jobs IN EXCLUSIVE MODE")
        yield


def waiting_on_locks(db):
    query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    return sql(db, query)[0][0]


def test_a_job_that_breaks_a_constraint_fails_alone(kgbrief, any_db):
    kgbrief("load", "--source", write("g.ttl", library(8)))
    add_constraint(any_db, "UPDATE ON jobs", f"NEW.uri = '{EX}book3' AND NEW.state = 'done'")
    with forked("run", *books(8)) as run:
        wait_until(run.poll)
    assert run.status == 1
    assert job_states(any_db) == {"done": 7, "failed": 1}
    ((uri, error),) = sql(any_db, "SELECT uri, error FROM report_jobs WHERE state = 'failed'")
    assert uri == EX + "book3"
    assert "house rule" in error
    kgbrief("doctor", status=1)


@pytest.mark.parametrize("error", ["serialization_failure", "lock_not_available"])
def test_a_database_error_that_passes_fails_no_job(kgbrief, postgres_db, error):
    kgbrief("load", "--source", write("g.ttl", library(1)))
    with connected(postgres_db) as connection:
        connection.execute("CREATE SEQUENCE tries")
    add_trigger(
        postgres_db, "UPDATE ON jobs", "NEW.state = 'done'", f"IF nextval('tries') < 3 THEN RAISE {error}; END IF"
    )
    kgbrief("run", *books(1))
    assert job_states(postgres_db) == {"done": 1}


def test_a_process_frozen_inside_a_transaction_loses_its_jobs(kgbrief, postgres_db, monkeypatch):
    def ends_jobs(connection):
        return connection.exec_driver_sql("SELECT count(*) FROM jobs WHERE state = 'done'").scalar() > 1

    kgbrief("run", EX + "town0", "--source", write("g.ttl", library(5)))
    short_lease = {"KGBRIEF_LEASE_SECONDS": "1"}
    with forked("run", *books(5), how=signal.SIGSTOP, before_commit=ends_jobs, env=short_lease) as frozen:
        assert frozen.wait() is None
        for command in (["forget", EX + "book0"], ["run", EX + "book1"]):
            with forked(*command) as other:
                assert other.wait(20) == 0
        assert labels(postgres_db).keys() == {EX + "town0", *books(5)[1:]}
        frozen.resume()
    assert EX + "book0" not in labels(postgres_db)
    assert sql(postgres_db, "SELECT count(*) FROM report_attempts WHERE uri = :uri", uri=EX + "book4") == [(1,)]


def test_reads_are_answered_while_writes_wait_on_a_lock(kgbrief, postgres_db):
    kgbrief("run", "--source", write("g.ttl", library(2)))
    with service() as url, httpx.Client(base_url=url, timeout=60) as client, ThreadPoolExecutor(16) as writers:
        with jobs_locked(postgres_db):
            writes = [writers.submit(client.post, "/api/entities", json={"uris": [uri]}) for uri in books(16)]
            wait_until(lambda: waiting_on_locks(postgres_db) > 1)
            time.sleep(0.5)  # for the rest to arrive, since those that wait for a connection cannot be seen
            # Five seconds are promised, and the rest is for a busy machine.
            assert client.get("/api/entity", params={"uri": EX + "book0"}, timeout=10).status_code in (200, 503)
        assert {write.result().status_code for write in writes} <= {200, 202, 503}


def test_mixed_load_makes_no_deadlock(kgbrief, postgres_db):
    uris = books(20)
    kgbrief("run", "--source", write("g.ttl", library(20)))
    kgbrief("link", "We read Book 1 and Book 19.")
    # Slow rows make the commands' transactions overlap.
    add_trigger(postgres_db, "UPDATE OR DELETE ON jobs", "true", "PERFORM pg_sleep(0.002); NEW = coalesce(NEW, OLD)")
    for seed in (1, 2):
        commands = [
            ["submit", *uris],
            ["submit", *reversed(uris)],
            ["run", *uris[::2], *uris[1::2]],
            ["forget", uris[19], uris[seed]],
            ["recompute"],
            ["load", "--source", write("g.ttl", library(20, seed))],
            ["link", "We read Book 2 and Book 19."],
        ]
        with ExitStack() as stack:
            with jobs_locked(postgres_db):  # so that they all go on at once
                forks = [stack.enter_context(forked(*command)) for command in commands]
                wait_until(lambda: waiting_on_locks(postgres_db) >= 5)
            assert [fork.wait() for fork in forks] == [0] * len(forks), [fork.printed for fork in forks]
    mine = "WHERE datname = current_database()"
    # A server process reports its counts as it ends.
    wait_until(lambda: sql(postgres_db, f"SELECT count(*) FROM pg_stat_activity {mine}") == [(1,)])
    assert sql(postgres_db, f"SELECT deadlocks FROM pg_stat_database {mine}") == [(0,)]


def test_the_jobs_of_a_dead_worker_are_bisected(kgbrief, db):
    kgbrief("run", EX + "town0", "--source", write("g.ttl", library(200)))
    with forked("run", *books(200), how=signal.SIGKILL, at=lambda: "running" in job_states(db)) as run:
        assert run.wait() == -signal.SIGKILL
    assert job_states(db)["running"] == 200
    kgbrief("run", *books(200))
    assert job_states(db) == {"done": 201}
    assert sql(db, "SELECT count(DISTINCT finished_at) FROM report_jobs")[0][0] <= 10


def test_a_helper_that_gave_up_is_not_started_again_and_again(kgbrief, db, redis_url):
    def failures():
        return Path("log").read_text().count("house rule")

    kgbrief("submit", EX + "book0", "--source", write("g.ttl", library(1)))
    add_constraint(db, "INSERT ON leases", "NEW.name = 'learner'")
    command = "worker", "--concurrency", 1, "--broker", redis_url
    with Path("log").open("w") as log, started(*command, **QUIET | {"stderr": log}) as worker:
        wait_until(lambda: worker.poll() is not None or failures() > 2)
        assert worker.poll() and failures() == 1
