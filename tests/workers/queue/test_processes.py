"""Real processes: Celery workers, signals, and things that die."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from tests.support import faults, servers
from tests.support.faults import QUIET
from tests.support.graphs import PREFIXES, books, library, write
from tests.support.product import children_of, job_states, labels, sql, started
from tests.support.servers import wait_until
from tests.support.web import Sparql, turtle
from workers.db import schema


def test_two_databases_share_one_broker(kgbrief, any_db, redis_url):
    with ExitStack() as stack:
        for db, count in ((any_db, 20), ("other.db", 10)):
            shared = "--db", db, "--broker", redis_url
            worker = stack.enter_context(started("worker", "--concurrency", 1, *shared))
            kgbrief("run", *books(count), "--source", write("g.ttl", library(20)), *shared)
            assert job_states(db) == {"done": count}
        kgbrief("doctor", *shared)
        worker.terminate()
        assert worker.wait(30) == 0


def test_a_command_gives_up_when_no_worker_comes(kgbrief, db, redis_url):
    outcome = kgbrief("run", "--source", write("g.ttl", library(2)), "--broker", redis_url, "--max-wait", 0.3, status=1)
    assert "kgbrief worker" in outcome.err


def test_processes_that_start_together_create_one_schema(any_db):
    with ExitStack() as stack:
        racers = [stack.enter_context(started("submit", uri, **QUIET)) for uri in books(4)]
        assert [each.wait() for each in racers] == [0] * 4
    assert job_states(any_db) == {"queued": 4}
    assert ScriptDirectory(str(schema.migrations_folder())).get_current_head() == schema.HEAD


def test_nothing_is_lost_in_a_storm(start):
    postgres, redis = start(servers.postgres), start(servers.redis)
    assert len(faults.storm(500, postgres, redis, rounds=1, batch_size=10, seconds=0.02)) == 5
    assert faults.exactly_once(postgres.url) == 500, job_states(postgres.url)


def test_a_worker_goes_on_after_a_task_ends_while_redis_is_away(kgbrief, db, serve, start):
    redis, endpoint = start(servers.redis), Sparql(PREFIXES + library(2))
    asked, redis_is_away = threading.Event(), threading.Event()

    def answer(request):
        asked.set()
        redis_is_away.wait()
        return endpoint(request)

    first, second = books(2)
    with started("worker", "--concurrency", 1, "--broker", redis.url, stderr=subprocess.PIPE) as worker, worker.stderr:
        kgbrief("submit", first, "--source", serve(answer).url)
        assert asked.wait(60)
        redis.stop()
        redis_is_away.set()
        assert any(b"Couldn't ack" in line or b"broker lost" in line for line in worker.stderr)
        worker.send_signal(signal.SIGSTOP)  # or one of Celery's timers might notice, and reconnect
        redis.start()
        worker.send_signal(signal.SIGCONT)
        kgbrief("submit", second)
        wait_until(lambda: job_states(db) == {"done": 2})


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes(kgbrief, db, serve, monkeypatch, how):
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", "10")
    server = serve(faults.flaky(Sparql(PREFIXES + library(300)), share=0, seconds=0.01))
    kgbrief("run", books(300)[-1], "--source", server.url)
    with started("run", *books(299), **QUIET) as run:
        wait_until(lambda: len(labels(db)) > 30, every=0.01)
        run.send_signal(how)
        assert run.wait() in (130, -signal.SIGKILL)
    assert len(labels(db)) < 300
    server.requests.clear()
    kgbrief("run", *books(299))
    assert len(labels(db)) == 300
    assert not [request for request in server.requests if "/book0>" in request.query]


def test_an_entity_that_kills_its_worker_fails_alone(kgbrief, any_db, serve, redis_url, monkeypatch):
    monkeypatch.setenv("KGBRIEF_LEASE_SECONDS", "1")

    def answer(request):
        if request.path == "/7":
            ((holder,),) = sql(
                any_db, "SELECT DISTINCT lease_owner FROM jobs WHERE state = 'running' AND uri LIKE '%/7'"
            )
            if (pid := int(holder.split()[1])) in children_of(worker):
                os.kill(pid, signal.SIGKILL)
        return turtle(f"<{request.path}> <urn:p> 1 .")

    server = serve(answer)
    with started("worker", "--broker", redis_url, "--concurrency", 1, "--allow-host", server.host, **QUIET) as worker:
        kgbrief("run", *(f"{server.url}/{n}" for n in range(12)), "--broker", redis_url, status=1)
    assert job_states(any_db) == {"done": 11, "failed": 1}
    assert sql(any_db, "SELECT uri, cause FROM report_jobs WHERE state = 'failed'") == [(server.url + "/7", "crash")]


def test_three_workers_keep_to_a_hosts_limits(kgbrief, any_db, serve, redis_url, monkeypatch):
    for name, value in (("RATE_LIMIT", "20"), ("HOST_CONCURRENCY", "2"), ("BATCH_SIZE", "3"), ("BROKER", redis_url)):
        monkeypatch.setenv(f"KGBRIEF_{name}", value)
    seats, crowded = threading.Semaphore(2), []

    def answer(request):
        if seats.acquire(blocking=False):
            time.sleep(0.07)
            seats.release()
        else:
            crowded.append(request)
        return turtle(f"<{request.path}> <urn:p> 1 .")

    server = serve(answer)
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(started("worker", "--concurrency", 1, "--allow-host", server.host, **QUIET))
        kgbrief("submit", server.url + "/first")
        wait_until(lambda: kgbrief("status", "--format", "json").json["workers"] == 3, every=0.3)
        kgbrief("run", *(f"{server.url}/{n}" for n in range(70)))
    times = sorted(request.at for request in server.requests)
    assert min(later - earlier for earlier, later in zip(times, times[40:], strict=False)) > 2
    assert not crowded


def test_a_full_disk_is_a_clear_error(kgbrief, db):
    kgbrief("run", "--source", write("small.ttl", library(5)))
    before = labels(db)

    def fill_at_one_megabyte():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    big = write("big.ttl", library(9000))
    with started("run", "--source", big, preexec_fn=fill_at_one_megabyte, stderr=subprocess.PIPE, text=True) as run:
        message = run.stderr.read()
        assert run.wait() == 1
    assert "disk full" in message
    assert "Traceback" not in message
    assert labels(db) == before


def test_the_command_works_beside_the_users_own_modules(db):
    Path("models.py").write_text("raise SystemExit('the wrong models')")
    Path("workers").mkdir()
    Path("workers/__init__.py").write_text("raise SystemExit('the wrong workers')")
    with started("run", "--source", write("g.ttl", library(3)), "--concurrency", 2, **QUIET) as run:
        assert run.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], "sqlalchemy"), (["submit", "urn:a"], "numba"), (["status"], "numba")]
)
def test_commands_import_only_what_they_need(kgbrief, db, arguments, unwanted):
    kgbrief("submit", "urn:b")
    command = [sys.executable, "-X", "importtime", servers.program("kgbrief"), *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "workers.cli" in imported
    assert unwanted not in imported
