"""Long-lived helper processes that start afresh rather than fork, and end with their parent."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from models.text.wordnet import WordNetMissing
from workers.context import connect
from workers.errors import KgbriefError
from workers.runtime import tune_process
from workers.settings import Settings

GAVE_UP = 3
"""The exit status of a helper that has printed an error which a restart would not mend."""
STOP_SECONDS = 10


class Helper:
    def __init__(self, settings: Settings, role: Callable[..., None], *arguments: Any) -> None:
        self._orders = pickle.dumps((os.getpid(), settings, role, arguments))
        self._process = self._start()

    def _start(self) -> "subprocess.Popen[bytes]":
        # -P keeps the current folder, which may hold the user's own `models.py`, off the path.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        assert process.stdin
        with process.stdin as pipe:  # and not as arguments, where others could read the secrets
            pipe.write(self._orders)
        return process

    def revive(self) -> int | None:
        """Start it again if it has ended, and return its exit status if so."""
        status = self._process.poll()
        if status is not None:
            self._process = self._start()
        return status

    @staticmethod
    def stop_all(helpers: "Sequence[Helper]") -> None:
        for helper in helpers:
            helper._process.terminate()
        for helper in helpers:
            try:
                helper._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                helper._process.kill()
                helper._process.wait()


def serve() -> None:
    # Ctrl-C is for the parent, which stops its helpers once, so that they can give their jobs back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        tune_process()
        parent, settings, role, arguments = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
        with connect(settings) as context:
            role(context, *arguments)
    except KeyboardInterrupt:
        pass
    except (KgbriefError, WordNetMissing) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(GAVE_UP)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
