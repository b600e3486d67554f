"""A run through every kind of fault, at any size."""

import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress

from tests.support.databases import is_postgres
from tests.support.graphs import PREFIXES, books, library
from tests.support.product import children_of, job_states, kill_group, sql, started
from tests.support.servers import program, wait_until
from tests.support.web import RESET, MockServer, Reply, Sparql

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def flaky(answer, share=0.3, seconds=0.0):
    chance = random.Random(0)

    def sometimes(request):
        time.sleep(seconds)
        if chance.random() >= share:
            return answer(request)
        whole = answer(request).body
        return chance.choice([Reply(status=500), Reply(status=503), RESET, Reply(whole[: len(whole) // 2])])

    return sometimes


def exactly_once(db):
    """How many jobs are done, were recorded as done once, and have whole results."""
    return sql(
        db,
        """SELECT count(*) FROM report_jobs j JOIN report_entities e ON e.uri = j.uri
        JOIN (SELECT job FROM report_attempts WHERE outcome = 'done' GROUP BY job HAVING count(*) = 1) a ON a.job = j.id
        WHERE j.state = 'done' AND e.triples = 6 AND NOT e.truncated
            AND (SELECT count(*) FROM report_summaries s WHERE s.uri = j.uri) = 4""",
    )[0][0]


def has_open_jobs(db):
    return bool(job_states(db).keys() & {"queued", "running", "waiting"})


def is_locked(db):
    """Whether somebody is writing to a SQLite file. Nothing can take that lock from a suspended process."""
    if is_postgres(db):
        return False
    with closing(sqlite3.connect(db, timeout=1)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


@contextmanager
def suspended(process):
    """Stop a process and all that it has started, for as long as the block lasts."""
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGCONT)


def running_jobs(db, process):
    """The ids of the jobs that `process` or one of its children has claimed."""
    pids = {process.pid, *children_of(process)}
    rows = sql(db, "SELECT id, lease_owner FROM jobs WHERE state = 'running'")
    return {job for job, owner in rows if int(owner.split()[1]) in pids}


def suspend_past_its_lease(db, process):
    """Suspend `process` while it has jobs, until others have taken them. Return whether it had any in time."""
    while has_open_jobs(db):
        if running_jobs(db, process):
            with suspended(process):
                if running_jobs(db, process) and not is_locked(db):
                    wait_until(lambda: not running_jobs(db, process), 600, 0.1)
                    return True
        time.sleep(0.01)
    return False


def storm(jobs, postgres, redis, rounds, batch_size, seconds=0.0):
    """Returns the faults that struck while jobs were still open."""
    env = {"KGBRIEF_DB": postgres.url, "KGBRIEF_BROKER": redis.url, "KGBRIEF_LEASE_SECONDS": "2"}
    env |= {"KGBRIEF_BACKOFF_SECONDS": "0.05", "KGBRIEF_BATCH_SIZE": str(batch_size), "KGBRIEF_MAX_WAIT": "300"}
    with ExitStack() as stack:
        source = stack.enter_context(MockServer(flaky(Sparql(PREFIXES + library(jobs)), seconds=seconds)))
        submit = [program("kgbrief"), "submit", "-i", "-", "--source", source.url]
        subprocess.run(submit, input="\n".join(books(jobs)), text=True, env=os.environ | env, check=True, **QUIET)

        def start_worker():
            return stack.enter_context(started("worker", "--concurrency", 1, env=env, **QUIET))

        def kill_children():
            for pid in children_of(workers[0]):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

        def kill_worker():
            kill_group(workers.pop())
            workers.append(start_worker())

        def suspend_worker():
            assert suspend_past_its_lease(postgres.url, workers[0]), "the worker had no more jobs to lose"

        def with_results():
            return sql(postgres.url, "SELECT count(*) FROM report_entities")[0][0]

        workers = [start_worker(), start_worker()]
        faults = {
            "worker suspended": suspend_worker,
            "children killed": kill_children,
            "Redis wiped": redis.restart,
            "worker killed": kill_worker,
            "PostgreSQL restarted": postgres.restart,
        }
        plan = list(faults.items()) * rounds
        struck = []
        for place, (name, strike) in enumerate(plan, 1):
            wait_until(lambda place=place: with_results() >= jobs * place / (len(plan) + 3), 600, 0.1)
            struck += [name] * (with_results() < jobs)
            strike()
        # A model that comes out as the last job ends queues provisional results again.
        while workers:
            wait_until(lambda: not has_open_jobs(postgres.url), 600, 0.25)
            with suspended(workers[0]), suspended(workers[1]):
                if not has_open_jobs(postgres.url):
                    kill_group(workers.pop())
                    kill_group(workers.pop())
    return struck
