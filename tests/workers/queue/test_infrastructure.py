"""Poolers, TLS, Sentinel, and platforms without fork. `benchmarks/infrastructure.py` has the slower cases."""

import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.support import servers
from tests.support.graphs import books, library, write
from tests.support.product import SPAWNING_KGBRIEF, job_states, kill_group
from tests.support.servers import wait_until

BEHIND_A_LAUNCHER = "import sys; sys.executable = './launcher'; from workers.cli import main; main()"


def broker_finding(kgbrief, broker):
    """What `doctor` says of the broker. It exits with 1 in any case, since there is no worker."""
    printed = kgbrief("doctor", "--broker", broker, "--format", "json", status=1)
    return next(finding for finding in printed.json if finding["check"] == "broker")


def test_jobs_run_through_pgbouncer_and_leave_its_sessions_as_they_were(kgbrief, start, postgres_url):
    db = start(servers.pgbouncer, start(servers.scratch_database, postgres_url)).url
    kgbrief("run", *books(20), "--source", write("g.ttl", library(20)), "--db", db)
    assert job_states(db) == {"done": 20}
    with psycopg.connect(db, autocommit=True, prepare_threshold=None) as other_program:
        assert {other_program.execute("SHOW lock_timeout").fetchone() for _ in range(6)} == {("0",)}


def test_a_certificate_from_redis_is_verified(kgbrief, db, start, monkeypatch):
    redis = start(servers.redis_with_tls)
    by_address = redis.url.replace("localhost", "127.0.0.1")
    assert "SSL_CERT_FILE" in broker_finding(kgbrief, redis.url)["fix"]
    assert broker_finding(kgbrief, f"{redis.url}?ssl_ca_certs={redis.certificate}")["ok"]
    assert "mismatch" in broker_finding(kgbrief, f"{by_address}?ssl_ca_certs={redis.certificate}")["detail"]
    assert broker_finding(kgbrief, f"{redis.url}?ssl_cert_reqs=none")["ok"]
    monkeypatch.setenv("SSL_CERT_FILE", str(redis.certificate))
    assert broker_finding(kgbrief, redis.url)["ok"]
    assert "mismatch" in broker_finding(kgbrief, by_address)["detail"]


@pytest.mark.parametrize(("host", "is_greeted"), [("localhost", True), ("127.0.0.1", False)])
def test_amqp_is_spoken_only_to_the_host_that_a_certificate_names(kgbrief, db, monkeypatch, host, is_greeted):
    key, certificate = servers.certificate_for_localhost(Path.cwd())
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls, heard = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    tls.load_cert_chain(certificate, key)

    def listen():
        with suppress(OSError), tls.wrap_socket(listener.accept()[0], server_side=True) as client:
            heard.append(client.recv(4))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=listen, daemon=True).start()
        broker_finding(kgbrief, f"amqps://{host}:{listener.getsockname()[1]}")
    assert (b"AMQP" in heard) == is_greeted


def test_sentinel_finds_the_master(kgbrief, db, start, monkeypatch):
    sentinel = start(servers.sentinel, start(servers.redis), "jobs")
    assert "master_name" in kgbrief("doctor", "--broker", sentinel.url, status=2).err
    for name, is_found in (("jobs", True), ("other", False)):
        monkeypatch.setenv("KGBRIEF_BROKER_OPTIONS", json.dumps({"master_name": name}))
        assert broker_finding(kgbrief, sentinel.url)["ok"] == is_found


@pytest.mark.parametrize(
    "url", ["reddis://127.0.0.1", "redis://:se/cret@127.0.0.1", "rediss://127.0.0.1?ssl_cert_reqs=x"]
)
def test_a_mistyped_broker_is_a_usage_error(kgbrief, db, url):
    assert kgbrief("worker", "--broker", url, status=2).err.endswith("such as redis://HOST or amqp://HOST\n")


def test_a_worker_whose_children_are_spawned(kgbrief, db, redis_url):
    command = [sys.executable, "-c", SPAWNING_KGBRIEF, "worker", "--concurrency", "1", "--broker", redis_url]
    worker = subprocess.Popen(command, start_new_session=True)
    try:
        kgbrief("run", *books(5), "--source", write("g.ttl", library(5)), "--broker", redis_url)
    finally:
        kill_group(worker)
    assert job_states(db) == {"done": 5}


def test_helpers_behind_a_launcher_work_and_end_with_the_worker(kgbrief, db):
    """As in a virtual environment on Windows, the interpreter is not the child of the process that started it."""
    Path("launcher").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\necho ended >> endings\n')
    Path("launcher").chmod(0o755)
    kgbrief("submit", "--source", write("g.ttl", library(5)), *books(1))
    command = [sys.executable, "-c", BEHIND_A_LAUNCHER, "worker", "--concurrency", "1"]
    worker = subprocess.Popen(command, start_new_session=True)
    try:
        wait_until(lambda: job_states(db) == {"done": 1})
        assert not Path("endings").exists()
        worker.kill()
        wait_until(lambda: Path("endings").exists() and len(Path("endings").read_text().split()) == 2)
    finally:
        kill_group(worker)
