"""A client with a service of its own, in a child process, so that nothing of kgbrief's enters the caller's."""

import json
import os
import secrets
import subprocess
import sys
import weakref
from pathlib import Path
from typing import Any

from api_client.client import Client
from api_client.connection import Refused, Unavailable

STOP_SECONDS = 15
_INSTALLED_IN = str(Path(__file__).parents[1])


class PrivateClient(Client):
    """Starts `workers.service.private` with these settings, and stops it on `close`."""

    _shares_files = True

    def __init__(self, settings: dict[str, Any]) -> None:
        token = secrets.token_urlsafe()
        search_path = os.environ.get("PYTHONPATH")
        process = subprocess.Popen(
            # -P keeps the current folder, which may hold the user's own `models.py`, off the path.
            [sys.executable, "-P", "-m", "workers.service.private"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": _INSTALLED_IN + os.pathsep + search_path} if search_path else None,
            start_new_session=True,  # Ctrl-C interrupts a call, and leaves the service for the next one
        )
        self._stop = weakref.finalize(self, _stop, process, os.getpid())
        try:
            url = _start(process, settings | {"token": token})
        except BaseException:
            self._stop()
            raise
        super().__init__(url, token, retries=2)

    def close(self) -> None:
        """Close the connections, and stop the service."""
        super().close()
        self._stop()


def _start(process: "subprocess.Popen[bytes]", settings: dict[str, Any]) -> str:
    """Hand over the settings, on a pipe where nobody else can read them, and return the service's URL."""
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(settings, default=os.fspath).encode() + b"\n")
    process.stdin.flush()
    with process.stdout:
        answer = json.loads(process.stdout.readline() or "{}")
    if "error" in answer:
        raise Refused(answer["error"])
    if "url" not in answer:
        raise Unavailable("kgbrief's process ended as it started; its standard error says why")
    return str(answer["url"])


def _stop(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() != parent:  # a fork of the caller is ending, and the service is not its own
        return
    assert process.stdin
    process.stdin.close()
    process.terminate()  # since a fork of the caller may hold the pipe open
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
