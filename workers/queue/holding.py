"""Holding leases: renewed in the background, and given back however the work ends."""

import os
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from workers.context import Context
from workers.errors import StoreError
from workers.store import claims, leases
from workers.store.transaction import Transaction


@contextmanager
def holding(context: Context) -> Iterator[str]:
    """A new holder's name. Whatever is claimed or acquired under it is kept until the block ends."""
    holder = f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex[:8]}"
    seconds = context.settings.lease_seconds
    ended = threading.Event()

    def keep_renewing() -> None:
        while not ended.wait(seconds / 4):
            with suppress(StoreError):  # the holder finds out when it next writes
                context.database.write(_renew, holder, seconds)

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield holder
    finally:
        ended.set()
        with suppress(StoreError):  # then the leases simply run out
            if holder in context.database.read(claims.holders):  # a read waits for no other writer
                context.database.write(_let_go, holder)


def _renew(transaction: Transaction, holder: str, seconds: float) -> None:
    claims.renew(transaction, holder, seconds)
    leases.renew(transaction, holder, seconds)


def _let_go(transaction: Transaction, holder: str) -> None:
    claims.give_back(transaction, holder)
    leases.release(transaction, [holder])


def recover_from_dead_processes(transaction: Transaction) -> None:
    """Take back at once what processes of this machine held when they died."""
    dead = [holder for holder in claims.holders(transaction) if _is_dead(holder)]
    leases.release(transaction, dead)
    claims.recover(transaction, dead)


def _is_dead(holder: str) -> bool:
    machine, pid, _ = holder.rsplit(" ", 2)
    if machine != socket.gethostname() or os.name != "posix":
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 only asks whether the process exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
