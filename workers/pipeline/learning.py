"""Making the next model version: from nothing, or from the last one and what has changed."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from models.eslda import model as eslda
from models.eslda.documents import concatenate, to_documents
from models.graph.facts import tabulate
from workers.context import Context
from workers.pipeline.desk import Desk
from workers.pipeline.learned import Learned
from workers.queue.holding import holding
from workers.sources.graph import Graph
from workers.store import claims, jobs, leases, results, sources, state, versions
from workers.store.jobs import Lane
from workers.store.transaction import Transaction, in_batches

PART_SIZE = 500_000
"""Nodes learned from at a time, which bounds memory."""
FIRST_MODEL_AFTER_SECONDS = 1.0
REFRESH_SECONDS = 3600


class _TakenOver(Exception):
    """This learner stalled past its lease, and another has begun."""


def is_due(transaction: Transaction) -> bool:
    version = versions.newest(transaction)
    if version and version.fingerprint == state.read(transaction).recipe().fingerprint():
        changes = versions.count_changes(transaction)
        is_old = transaction.now - version.published_at > REFRESH_SECONDS
        return changes > 0 and (changes * 10 >= version.entities or is_old)
    outlook = claims.outlook(transaction)
    named = sources.of_graph(transaction)
    if named and all(source.kind == "file" for source in named):
        return outlook.claimable or outlook.held_for is not None
    if outlook.held_for is None or leases.live(transaction, leases.FIRST_FETCH):
        return False
    return outlook.held_for > FIRST_MODEL_AFTER_SECONDS or not (outlook.claimable or outlook.running)


def learn_if_due(context: Context, desk: Desk | None = None) -> bool:
    """Returns whether this call made a version. The desk of a process that also fetches saves reading nodes."""
    database = context.database
    if not database.read(is_due):
        return False
    with holding(context) as holder:
        if not (
            database.write(leases.acquire, leases.LEARNER, holder, context.settings.lease_seconds)
            and database.read(is_due)
        ):
            return False
        try:
            _Learner(context, desk).run()
        except _TakenOver:
            return False
    return True


class _Learner:
    def __init__(self, context: Context, desk: Desk | None) -> None:
        self._context = context
        self._database = database = context.database
        # Read before the graph is, so that a change made while learning is left for the next version.
        self._changes = database.read(versions.changes)
        if desk:
            desk.refresh()
        self._recipe = desk.recipe if desk else database.read(state.read).recipe()
        self._graph = (
            desk.graph if desk else Graph(database, self._recipe.reading(), context.settings.neighbour_seconds)
        )
        newest = database.read(versions.newest)
        self._last = newest if newest and newest.fingerprint == self._recipe.fingerprint() else None
        self._id = database.write(versions.begin, self._recipe.fingerprint())
        self._entities = self._last.entities if self._last else 0

    def run(self) -> None:
        last, database = self._last, self._database
        model = Learned.from_chunks(database.read(versions.chunks, last.id)).eslda if last else eslda.Model()
        keys = sorted(set(self._changes.values())) if last else list(self._graph.all_keys())
        for start in range(0, len(keys), PART_SIZE):
            model = self._learn_part(model, keys[start : start + PART_SIZE], start, len(keys))
        for chunk in Learned(model).to_chunks():
            self._write(versions.add_chunk, self._id, *chunk)
        self._write(self._publish)
        self._context.listener.progress("learning", len(keys), len(keys))
        if last:
            for batch in in_batches(keys, 5000):
                database.write(versions.drop_replaced_shares, batch, self._id)
        else:
            database.write(versions.drop_void_shares, self._id)

    def _learn_part(self, model: eslda.Model, keys: Sequence[int], done: int, total: int) -> eslda.Model:
        parts = []
        for batch in in_batches(keys, 2000):
            self._context.listener.progress("learning", done, total)
            descriptions = [each.description for each in self._graph.entities(batch)]
            facts = tabulate(descriptions, self._graph.reading, self._graph.nodes)
            parts.append(to_documents(facts, self._recipe.augment))
            done += len(batch)
        documents = concatenate(parts)
        retired = self._shares(keys)
        rows = np.frombuffer(b"".join(retired.values()), eslda.SHARE)
        model, shares = eslda.learn(model, documents, rows, self._recipe.inference)
        self._entities += len(shares) - len(retired)
        replaced: dict[int, bytes | None] = dict.fromkeys(retired)
        replaced.update(zip(documents.keys.tolist(), shares, strict=True))
        for batch_of_shares in in_batches(replaced.items(), 10_000):
            self._write(versions.add_shares, [(key, self._id, data) for key, data in batch_of_shares])
        return model

    def _shares(self, keys: Collection[int]) -> dict[int, bytes]:
        found: dict[int, bytes] = {}
        if self._last:
            for batch in in_batches(keys, 5000):
                found |= self._database.read(versions.shares, batch, self._last)
        return found

    def _write(self, work: Callable[..., None], *arguments: Any) -> None:
        def checked(transaction: Transaction) -> None:
            if not versions.is_under_way(transaction, self._id):
                raise _TakenOver
            work(transaction, *arguments)

        self._database.write(checked)

    def _publish(self, transaction: Transaction) -> None:
        base_id = self._last.base_id if self._last else self._id
        versions.publish(transaction, self._id, base_id, self._entities, self._changes)
        jobs.release_held(transaction)
        jobs.requeue(transaction, results.outgrown(transaction, self._entities), Lane.BACKGROUND)
