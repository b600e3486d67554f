"""kgbrief for Python programs: `open` a database, or `connect` to a service. Both give the same `Client`."""

import os
from typing import Any

from api_client.client import Client, InputWarning
from api_client.connection import NotStored, Refused, ServiceError, Unavailable
from kgbrief._private import PrivateClient

__all__ = ["Client", "InputWarning", "NotStored", "Refused", "ServiceError", "Unavailable", "connect", "open"]


def open(db: str | os.PathLike[str] = "kgbrief.db", **settings: Any) -> Client:
    """Open or create a database, which is a SQLite file or a PostgreSQL URL. Nothing needs to be running.

    `settings` are those of `kgbrief.toml`, such as `k=10` or `source=["dbpedia"]`.
    The work is done by a private child process, which ends when the client is closed or this process ends.
    """
    return PrivateClient({"db": os.fspath(db), **settings})


def connect(url: str = "http://127.0.0.1:8000", token: str | None = None, **options: Any) -> Client:
    """Connect to a running `kgbrief serve`. The token defaults to `KGBRIEF_TOKEN`, and `options` are `Client`'s."""
    return Client(url, token, **options)
