"""The main job through real PgBouncer, Redis with TLS and with Sentinel, RabbitMQ, and workers started by spawn."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import redis

from benchmarks.common import arguments, print_table, require
from tests.support import servers
from tests.support.graphs import PREFIXES, books, library
from tests.support.product import SPAWNING_KGBRIEF, job_states, kill_group
from tests.support.web import MockServer, Reply, Request, Sparql

CONSUMER_TIMEOUT_SECONDS = 2


@dataclass
class Setup:
    """Settings for the worker and the run, and what happens while the worker waits for its first answer."""

    env: dict[str, str]
    during_a_task: Callable[[], object] = lambda: None
    worker: list[str] = field(default_factory=lambda: [servers.program("kgbrief")])


@contextmanager
def pgbouncer() -> Iterator[Setup]:
    with servers.postgres() as postgres, servers.pgbouncer(postgres.url) as pooler, servers.redis() as broker:
        yield Setup({"KGBRIEF_DB": pooler.url, "KGBRIEF_BROKER": broker.url})


@contextmanager
def redis_tls() -> Iterator[Setup]:
    with servers.redis_with_tls() as broker:
        yield Setup({"KGBRIEF_BROKER": f"{broker.url}?ssl_ca_certs={broker.certificate}"})


@contextmanager
def sentinel() -> Iterator[Setup]:
    """The master is stopped in the middle of a task, and its replica takes over."""
    with (
        servers.redis("--repl-diskless-sync-delay", 0) as master,
        servers.redis("--replicaof", "127.0.0.1", master.port, "--repl-diskless-load", "swapdb") as replica,
    ):
        servers.wait_until(lambda: redis.Redis(port=replica.port).info().get("master_link_status") == "up")
        with servers.sentinel(master, "jobs") as watcher:
            servers.wait_until(lambda: redis.Redis(port=watcher.port).sentinel_slaves("jobs"))
            options = json.dumps({"master_name": "jobs"})
            yield Setup({"KGBRIEF_BROKER": watcher.url, "KGBRIEF_BROKER_OPTIONS": options}, master.stop)
        require(redis.Redis(port=replica.port).info()["role"] == "master", "there was no failover")


@contextmanager
def rabbitmq() -> Iterator[Setup]:
    """One task lasts four times as long as RabbitMQ waits for its acknowledgement."""
    with servers.rabbitmq(CONSUMER_TIMEOUT_SECONDS) as broker:
        yield Setup({"KGBRIEF_BROKER": broker.url}, lambda: time.sleep(4 * CONSUMER_TIMEOUT_SECONDS))


@contextmanager
def spawn() -> Iterator[Setup]:
    with servers.redis() as broker:
        yield Setup({"KGBRIEF_BROKER": broker.url}, worker=[sys.executable, "-c", SPAWNING_KGBRIEF])


SETUPS = {"pgbouncer": pgbouncer, "redis-tls": redis_tls, "sentinel": sentinel, "rabbitmq": rabbitmq, "spawn": spawn}


def jobs_done(setup: Setup, jobs: int) -> int:
    """Run the jobs on one worker, which must outlive them."""
    engine, first = Sparql(PREFIXES + library(jobs)), threading.Lock()

    def answer(request: Request) -> Reply:
        if first.acquire(blocking=False):
            setup.during_a_task()
        return engine(request)

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        source = stack.enter_context(MockServer(answer))
        env = os.environ | {"KGBRIEF_DB": f"{folder}/kg.db", "KGBRIEF_BATCH_SIZE": "100"} | setup.env
        worker = subprocess.Popen([*setup.worker, "worker", "--concurrency", "2"], env=env, start_new_session=True)
        stack.callback(kill_group, worker)
        run = [servers.program("kgbrief"), "run", "-i", "-", "--source", source.url]
        for half in (books(jobs)[::2], books(jobs)[1::2]):  # the second needs a worker that listens again
            subprocess.run(run, input="\n".join(half), text=True, env=env, stdout=subprocess.DEVNULL)
        require(worker.poll() is None, f"the worker ended with status {worker.returncode}")
        return job_states(env["KGBRIEF_DB"]).get("done", 0)


def main() -> None:
    options = arguments(__doc__, jobs=2000, parts=",".join(SETUPS))
    done = {}
    for name in options.parts.split(","):
        with SETUPS[name]() as setup:
            done[name] = jobs_done(setup, options.jobs)
    print_table(["through", "jobs done", "of"], ([name, count, options.jobs] for name, count in done.items()))
    require(set(done.values()) == {options.jobs}, "some jobs were not done")


if __name__ == "__main__":
    main()
