"""A run through every kind of fault, at any size."""

import os
import random
import signal
import subprocess
import time
from contextlib import ExitStack, suppress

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
    """How many jobs are done, were recorded as done once, and have whole results.

    A model that comes out just as the last job ends queues provisional results again: those still count as done.
    """
    return sql(
        db,
        """SELECT count(*) FROM jobs j JOIN report_entities e ON e.uri = j.uri
        JOIN (SELECT job FROM report_attempts WHERE outcome = 'done' GROUP BY job HAVING count(*) = 1) a ON a.job = j.id
        WHERE (j.state = 'done' OR j.renewal) AND e.triples = 6 AND NOT e.truncated
            AND (SELECT count(*) FROM report_summaries s WHERE s.uri = j.uri) = 5""",
    )[0][0]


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

        def with_results():
            return sql(postgres.url, "SELECT count(*) FROM report_entities")[0][0]

        workers = [start_worker(), start_worker()]
        faults = {"children killed": kill_children, "Redis wiped": redis.restart, "worker killed": kill_worker}
        plan = [*(faults | {"PostgreSQL restarted": postgres.restart}).items()] * rounds
        struck = []
        for place, (name, strike) in enumerate(plan, 1):
            wait_until(lambda place=place: with_results() >= jobs * place / (len(plan) + 3), 600, 0.1)
            struck += [name] * (with_results() < jobs)
            strike()
        wait_until(lambda: not job_states(postgres.url).keys() & {"queued", "running", "waiting"}, 600, 0.25)
    return struck
