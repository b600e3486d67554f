"""Owning leases: they are renewed in the background, checked at each commit, and given back however the work ends."""

import os
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import StoreError
from workers.queue.store import claims, leases

P = ParamSpec("P")
T = TypeVar("T")


class LeaseLost(Exception):
    """This process stalled past its lease, and another has taken over its role."""


@dataclass(frozen=True)
class Lease:
    """A role that this process has to itself, such as that of the loader."""

    context: Context
    name: str
    owner: str

    def write(self, work: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` and commit, or raise `LeaseLost`. All that is written in the role must go through this."""

        def checked(transaction: Transaction) -> T:
            if not leases.confirm(transaction, self.name, self.owner, self.context.settings.lease_seconds):
                raise LeaseLost(self.name)
            return work(transaction, *args, **kwargs)

        return self.context.database.write(checked)


@contextmanager
def lease_owner(context: Context) -> Iterator[str]:
    """Yield a new owner's name. Whatever is claimed or acquired under it is kept until the block ends."""
    owner = f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex[:8]}"
    seconds = context.settings.lease_seconds
    has_ended = threading.Event()

    def keep_renewing() -> None:
        while not has_ended.wait(seconds / 4):
            with suppress(StoreError):  # the owner finds out when it next writes
                context.database.write(_renew, owner, seconds)

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield owner
    finally:
        has_ended.set()
        with suppress(StoreError):  # then the leases simply run out
            if owner in context.database.read(claims.owners):  # unlike a write, this waits for nobody
                context.database.write(_let_go, owner)


@contextmanager
def try_lease(context: Context, name: str) -> Iterator[Lease | None]:
    """Yield the lease of this name for the length of the block, or None if a live process has it."""
    with lease_owner(context) as owner:

        def acquire() -> bool:
            return context.database.write(leases.acquire, name, owner, context.settings.lease_seconds)

        is_ours = acquire() or (recover_from_dead_processes(context) and acquire())
        yield Lease(context, name, owner) if is_ours else None


@contextmanager
def announce(context: Context, prefix: str) -> Iterator[None]:
    """Let other processes see, for the length of the block, that this one is a worker, a follower or the like."""
    with lease_owner(context) as owner:
        context.database.write(leases.acquire, prefix + owner, owner, context.settings.lease_seconds)
        yield


def recover_from_dead_processes(context: Context) -> bool:
    """Take back at once what processes of this machine held when they died. Returns whether there was anything."""
    if context.settings.broker:  # workers in containers may share a host name without sharing process ids
        return False
    dead = [owner for owner in context.database.read(claims.owners) if _is_dead(owner)]

    def take_back(transaction: Transaction) -> None:
        leases.release(transaction, dead)
        claims.recover(transaction, dead)

    if dead:
        context.database.write(take_back)
    return bool(dead)


def _renew(transaction: Transaction, owner: str, seconds: float) -> None:
    leases.renew(transaction, owner, seconds)
    claims.renew(transaction, owner, seconds)


def _let_go(transaction: Transaction, owner: str) -> None:
    leases.release(transaction, [owner])
    if claims.owned(transaction, owner):
        claims.give_back(transaction, owner)


def _is_dead(owner: str) -> bool:
    machine, pid, _ = owner.rsplit(" ", 2)
    if machine != socket.gethostname() or os.name != "posix":
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 only asks whether the process exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
