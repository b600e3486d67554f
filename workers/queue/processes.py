"""Long-lived helper processes, which start afresh rather than fork, and end with their parent."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from models.text.wordnet import WordNetMissing
from workers.config.settings import Settings
from workers.context import Context, Features, open_context
from workers.errors import DatabaseUnavailable, KgbriefError
from workers.runtime import tune_process

Role = Callable[[Context], None]
"""What a helper does until it is stopped. It must be picklable."""

GAVE_UP = 3
"""The exit status of a helper that has printed an error which a restart would not mend."""
LOST_DATABASE = 4
"""The exit status of a helper that has waited in vain for the database."""
STOP_SECONDS = 10
LONGEST_RESTART_DELAY_SECONDS = 300
HEALTHY_AFTER_SECONDS = 60


class HelperProcess:
    """A process that runs one role. If it keeps dying young, it is restarted after longer and longer delays."""

    def __init__(self, settings: Settings, features: Features, role: Role) -> None:
        self._instructions = pickle.dumps((settings, features, role))
        self._early_deaths = 0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        # -P keeps the current folder, which may hold the user's own `models.py`, off the path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import run_role; run_role()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        self._started_at = time.monotonic()
        self._restart_at = None
        assert self._process.stdin
        # The pipe stays open, and the helper ends when it closes. A parent's id would not do, since in a
        # virtual environment on Windows a launcher stands between the two.
        self._pipe = self._process.stdin
        self._pipe.write(self._instructions)  # and not as arguments, where others could read the secrets
        self._pipe.flush()

    def keep_alive(self) -> int | None:
        """Restart the process if that is due. Returns its exit status, once, when it is found to have ended."""
        status, now = self._process.poll(), time.monotonic()
        if status is None:
            return None
        if self._restart_at is not None:
            if status != GAVE_UP and now >= self._restart_at:
                self._start()
            return None
        self._pipe.close()
        # A signal comes from outside, or from one job, so it does not count against the process.
        died_young = status > 0 and now - self._started_at < HEALTHY_AFTER_SECONDS
        self._early_deaths = self._early_deaths + 1 if died_young else 0
        self._restart_at = now + min(2**self._early_deaths - 1, LONGEST_RESTART_DELAY_SECONDS)
        if status != GAVE_UP and not died_young:
            self._start()
        return status

    @staticmethod
    def stop_all(helpers: "Sequence[HelperProcess]") -> None:
        """Ask the processes to stop, and kill those that do not."""
        for helper in helpers:
            helper._process.terminate()
        for helper in helpers:
            try:
                helper._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                helper._process.kill()
                helper._process.wait()
            helper._pipe.close()


def run_role() -> None:
    """The main function of a helper process, which reads its instructions from standard input."""
    # Ctrl-C is for the parent, which stops its helpers once, so that they can give their jobs back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        tune_process()
        pipe = take_standard_input()
        settings, features, role = pickle.load(pipe)
        end_when_closed(pipe)
        with open_context(settings, features) as context:
            role(context)
    except KeyboardInterrupt:
        pass
    except (KgbriefError, WordNetMissing) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(LOST_DATABASE if isinstance(error, DatabaseUnavailable) else GAVE_UP)


def take_standard_input() -> IO[bytes]:
    """Move standard input to a file of its own, so that a thread that waits on it holds up no library that looks."""
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def end_when_closed(pipe: IO[bytes]) -> None:
    """Have this process get SIGTERM once the other end of `pipe` is closed, as it is when its parent ends."""

    def watch() -> None:
        pipe.read()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
