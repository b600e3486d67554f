import json
import os
import runpy
import signal
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import servers
from tests.support.web import MockServer
from workers.cli import app

OFFLINE = Path(__file__).parent / "support/offline"
runpy.run_path(str(OFFLINE / "sitecustomize.py"))
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def clean_room(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("KGBRIEF_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONPATH", str(OFFLINE))
    monkeypatch.setenv("KGBRIEF_MAX_WAIT", "30")
    monkeypatch.setenv("KGBRIEF_BACKOFF_SECONDS", "0.01")


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def needs():
    return lambda path: path.exists() or _unavailable(f"{path} is not installed")


def _given_or_started(variable, start):
    if url := os.environ.get(variable):
        yield url
        return
    try:
        with start() as server:
            yield server.url
    except servers.NotInstalled as missing:
        _unavailable(f"{missing}, and {variable} is not set")


@pytest.fixture(scope="session")
def postgres_url():
    yield from _given_or_started("TEST_POSTGRES_URL", lambda: servers.postgres("fsync=off"))


@pytest.fixture(scope="session")
def redis_url():
    yield from _given_or_started("TEST_REDIS_URL", servers.redis)


@pytest.fixture
def start():
    """Starts a server of the test's own, for tests that stop it."""
    with ExitStack() as stack:

        def enter(make, *arguments):
            try:
                return stack.enter_context(make(*arguments))
            except servers.NotInstalled as missing:
                _unavailable(str(missing))

        yield enter


@pytest.fixture
def serve(start):
    return lambda answer: start(MockServer, answer)


@pytest.fixture
def db(monkeypatch, tmp_path):
    """A SQLite database, which commands then use without being told."""
    monkeypatch.setenv("KGBRIEF_DB", path := str(tmp_path / "test.db"))
    return path


@pytest.fixture(params=["sqlite", "postgresql"])
def any_db(request, db, start, monkeypatch):
    if request.param == "postgresql":
        db = start(servers.scratch_database, request.getfixturevalue("postgres_url"))
        monkeypatch.setenv("KGBRIEF_DB", db)
    return db


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def kgbrief(capfd):
    """Runs the command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            app(list(map(str, arguments)), prog_name="kgbrief")
        outcome = Outcome(ending.value.code, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        assert "Traceback" not in outcome.err
        return outcome

    return run
