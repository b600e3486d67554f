"""The product as users meet it: the command, and SQL."""

import os
import signal
import subprocess
from contextlib import closing, contextmanager, suppress

from tests.support.servers import program
from workers.errors import StoreError
from workers.store.database import Database


def sql(db, query, **parameters):
    with closing(Database(str(db))) as database:
        return database.read(lambda transaction: transaction.rows(query, **parameters))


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
