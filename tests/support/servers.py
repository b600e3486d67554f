"""Real servers, each started for the occasion and stopped by its process id."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import sqlalchemy


class NotInstalled(Exception):
    pass


def program(name, *folders):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], *map(str, folders)])
    if found := shutil.which(name, path=path):
        return found
    raise NotInstalled(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, every=0.05):
    gives_up = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > gives_up:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(every)
    return outcome


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self, command, port, url, **options):
        self.command, self.port, self.url, self.options = list(map(str, command)), port, url, options

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, **quiet, **self.options)
        wait_until(self.is_ready)
        return self

    def is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} ended with status {self.process.returncode}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def redis():
    """It keeps nothing on disk, so a restart loses all its data."""
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no"]
    return Server(command, port, f"redis://127.0.0.1:{port}/0")


class _Postgres(Server):
    stop_signal = signal.SIGINT

    def is_ready(self):
        try:
            return super().is_ready() and not psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False


@contextmanager
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, server, port = program("initdb", *debian), program("postgres", *debian), free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        setup = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **options)
        command = [server, "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", "", "-c", "shared_buffers=512MB"]
        with _Postgres(command, port, f"postgresql://postgres@127.0.0.1:{port}/postgres", **options) as running:
            yield running


@contextmanager
def scratch_database(server_url):
    name = f"kgbrief_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield sqlalchemy.make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def oxigraph(files):
    binary, port = program("oxigraph"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([binary, "load", "-l", folder, "--lenient", "-f", *files], check=True, capture_output=True)
        subprocess.run([binary, "optimize", "-l", folder], check=True, capture_output=True)
        command = [binary, "serve-read-only", "-l", folder, "-b", f"127.0.0.1:{port}"]
        with Server(command, port, f"http://127.0.0.1:{port}/query") as running:
            yield running
