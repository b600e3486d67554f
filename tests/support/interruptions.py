"""Commands that are killed or suspended at a chosen transaction.

They run in a fork of this process, which starts at once, and the signals are real.
"""

import itertools
import os
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Engine, Pool, event
from threadpoolctl import threadpool_limits

from tests.support.servers import wait_until
from workers.cli import app


def exit_status(arguments):
    """Run a command in this process."""
    try:
        app(list(map(str, arguments)), prog_name="kgbrief")
    except SystemExit as ending:
        return ending.code
    raise AssertionError("a command always ends with an exit status")


class Fork:
    def __init__(self, pid, log):
        self.pid, self._log = pid, log
        self.status = None
        """Negative for the signal that killed it."""

    @property
    def printed(self):
        return self._log.read_text()

    def poll(self):
        """Whether it has ended, or has just been suspended."""
        if self.status is not None:
            return True
        pid, report = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        if pid and not os.WIFSTOPPED(report):
            self.status = os.waitstatus_to_exitcode(report)
        return bool(pid)

    def wait(self, seconds=120):
        """Return its exit status once it has ended, or None once it is suspended."""
        wait_until(self.poll, seconds, 0.005)
        assert "Traceback" not in self.printed, self.printed
        return self.status

    def resume(self):
        os.kill(self.pid, signal.SIGCONT)
        return self.wait()


def nth(number, condition=lambda: True):
    """A moment for `forked`: transaction `number`, counting from 1 those for which `condition` holds."""
    counter = itertools.count(1)
    return lambda: condition() and next(counter) == number


def _signal_between_transactions(how, moment):
    """Signal before a transaction while no other thread is in one, so that the process holds no lock."""
    in_use, is_over, turn = set(), False, threading.RLock()
    is_asking = False  # `moment` may begin transactions of its own

    @event.listens_for(Pool, "checkout")
    def before(_connection, record, _proxy):
        nonlocal is_over, is_asking
        with turn:
            if not (is_over or is_asking or in_use):
                is_asking = True
                is_over = moment()
                is_asking = False
                if is_over:
                    signal.raise_signal(how)
            in_use.add(record)

    event.listen(Pool, "checkin", lambda _connection, record: in_use.discard(record))


def _signal_before_commit(how, condition):
    is_over = False

    @event.listens_for(Engine, "commit")
    def before(connection):
        nonlocal is_over
        if not is_over and condition(connection):
            is_over = True
            signal.raise_signal(how)


@contextmanager
def forked(*arguments, how=None, at=None, before_commit=None, env=None):
    """A command that sends itself the signal `how`, once.

    That is before the first transaction for which `at()` holds, or inside the first for whose connection
    `before_commit(connection)` does.
    """
    with tempfile.NamedTemporaryFile("a") as log:
        pid = os.fork()
        if not pid:
            status = 1
            try:
                for stream in (1, 2):
                    os.dup2(log.fileno(), stream)
                sys.stdout = sys.stderr = log
                os.environ.update(env or {})
                threadpool_limits(1)  # OpenMP's threads do not survive a fork
                if at:
                    _signal_between_transactions(how, at)
                if before_commit:
                    _signal_before_commit(how, before_commit)
                status = exit_status(arguments)
            except KeyboardInterrupt:
                status = 130
            except Exception:
                traceback.print_exc()
            finally:
                log.flush()
                os._exit(status)
        fork = Fork(pid, Path(log.name))
        try:
            yield fork
        finally:
            if fork.status is None:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
