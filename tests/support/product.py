"""The product as users meet it: the command, and SQL."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import text

from tests.support.servers import program, wait_until
from workers.db.database import Database
from workers.errors import StoreError


def sql(db, query, **parameters):
    with closing(Database(str(db))) as database:
        return database.read(lambda transaction: transaction.rows(text(query), **parameters))


def job_states(db):
    return dict(sql(db, "SELECT state, count(*) FROM report_jobs GROUP BY state"))


@contextmanager
def started(*arguments, env=None, **options):
    """The command, in a process group of its own that does not outlive the block."""
    command = [program("kgbrief"), *map(str, arguments)]
    process = subprocess.Popen(command, env=os.environ | (env or {}), start_new_session=True, **options)
    try:
        yield process
    finally:
        kill_group(process)


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def children_of(process):
    """The ids of the processes that `process` has started."""
    listed = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in listed.stdout.split()]


def summary(db, uri):
    return sql(db, "SELECT predicate_label, value_label FROM report_summaries WHERE uri = :uri ORDER BY rank", uri=uri)


def all_summaries(db):
    return sorted(sql(db, "SELECT uri, rank, triple, predicate_label, value_label, score FROM report_summaries"))


def labels(db):
    """Empty while a command that was just started has not made the database yet."""
    try:
        return dict(sql(db, "SELECT uri, label FROM report_entities"))
    except StoreError:
        return {}


@contextmanager
def service(*arguments, env=None):
    """`kgbrief serve` on a free port. Yields its URL, and fails if it logged a traceback."""
    with tempfile.NamedTemporaryFile("a") as log:
        with started("serve", "--port", 0, "--concurrency", 1, *arguments, env=env, stderr=log) as process:

            def port():
                printed = Path(log.name).read_text()
                assert process.poll() is None, printed
                return re.search(r"serving .*:(\d+)\n", printed)

            yield f"http://127.0.0.1:{wait_until(port, 300)[1]}"
        printed = Path(log.name).read_text()
        assert "Traceback" not in printed, printed


SPAWNING_KGBRIEF = "import billiard; billiard.set_start_method('spawn'); from workers.cli import main; main()"
"""Python code for the command as it runs on macOS, where Celery's children start afresh."""
