"""Making the next model version: from nothing, or from the last one and what has changed."""

import time
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.eslda import model as eslda
from models.eslda.documents import Documents, concatenate, to_documents
from models.graph.facts import tabulate
from workers.context import Context
from workers.pipeline.desk import Desk
from workers.pipeline.fitting import Fitter
from workers.pipeline.learned import Learned
from workers.pipeline.type_rows import bagger
from workers.queue.holding import holding
from workers.sources.graph import Graph
from workers.store import backlog, claims, jobs, leases, results, sources, state, versions
from workers.store.jobs import Lane
from workers.store.transaction import Transaction, in_batches
from workers.store.versions import has_model

PART_SIZE = 500_000
"""Nodes learned from at a time, which bounds memory. Up to this size, each version is a whole fit."""
FIRST_MODEL_AFTER_SECONDS = 1.0
REFRESH_SECONDS = 3600


class _TakenOver(Exception):
    """This learner stalled past its lease, and another has begun."""


def is_due(transaction: Transaction) -> bool:
    version = versions.newest(transaction)
    if version and has_model(transaction):
        changes = versions.count_changes(transaction)
        is_old = transaction.now - version.published_at > REFRESH_SECONDS
        return changes > 0 and (changes * 10 >= version.entities or is_old)
    outlook = claims.outlook(transaction)
    named = sources.of_graph(transaction)
    if named and all(source.kind == "file" for source in named):
        return backlog.has_entity_work(transaction)
    if outlook.held_for is None or leases.live(transaction, leases.FIRST_FETCH):
        return False
    return outlook.held_for > FIRST_MODEL_AFTER_SECONDS or not (outlook.claimable or outlook.running)


def learn_if_due(context: Context, desk: Desk | None = None, when: Callable[[Transaction], bool] = is_due) -> bool:
    """Returns whether this call made a version. The desk of a process that also fetches saves reading nodes."""
    database = context.database
    if not database.read(when):
        return False
    with holding(context) as holder:
        if not (
            database.write(leases.acquire, leases.LEARNER, holder, context.settings.lease_seconds)
            and database.read(when)
        ):
            return False
        try:
            _Learner(context, desk).run()
        except _TakenOver:
            return False
    return True


def learn_now(context: Context) -> None:
    """Make a version for the current recipe if there is none or one is due, or wait for whoever is at it."""

    def is_wanted(transaction: Transaction) -> bool:
        return not has_model(transaction) or is_due(transaction)

    while not learn_if_due(context, when=is_wanted) and not context.database.read(has_model):
        time.sleep(0.2)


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
            desk.graph if desk else Graph(database, self._recipe.profile(), context.settings.neighbour_seconds)
        )
        newest = database.read(versions.newest)
        self._last = newest if newest and self._recipe.builds_on(newest.fingerprint) else None
        self._id = database.write(versions.begin, self._recipe.fingerprint())
        self._entities = self._last.entities if self._last else 0

    def run(self) -> None:
        last, database = self._last, self._database
        before = last and Learned.from_chunks(database.read(versions.chunks, last.id))
        keys = array("q", sorted(set(self._changes.values())) if last else self._graph.all_keys())
        is_whole = last is None or (len(keys) > 0 and last.entities + len(keys) <= PART_SIZE)
        model = self._eslda(before.eslda if before else eslda.Model(), keys, is_whole)
        bags = bagger(self._graph, self._recipe, self._context.settings.wordnet)
        fitter = Fitter(self._graph, self._recipe, bags, self._context.listener)
        has_same_topics = last and last.fingerprint == self._recipe.fingerprint()
        topics, vectors = fitter.topics(before, keys.tolist()) if has_same_topics else fitter.topics(None, [])
        if before and not keys and self._recipe.typer != "topics":  # nothing but the topics was asked for
            learned = replace(before, topics=topics, vectors=vectors)
        else:
            typer, labels = fitter.typer(topics)
            learned = Learned(
                model, fitter.frequencies(), topics, vectors, typer, fitter.reference(database, typer, labels)
            )
        for chunk in learned.to_chunks():
            self._write(versions.add_chunk, self._id, *chunk)
        self._write(self._publish, last.base_id if last and not is_whole else self._id)
        self._context.listener.progress("learning", len(keys), len(keys))
        if is_whole:
            while database.write(versions.drop_void_shares, self._id):
                pass
        elif last:
            for batch in in_batches(keys, 5000):
                database.write(versions.drop_replaced_shares, batch, last._replace(id=self._id))

    def _eslda(self, model: eslda.Model, keys: "array[int]", is_whole: bool) -> eslda.Model:
        if self._last and is_whole:
            kept = self._database.read(versions.shares, self._last)
            for key in keys:
                kept.pop(key, None)
            changed = self._documents(keys.tolist(), 0, len(keys))
            model, shares = eslda.update(model, kept, changed, self._recipe.inference)
            self._entities = len(shares)
            self._add_shares(shares)
            return model
        for start in range(0, len(keys), PART_SIZE):
            part = keys[start : start + PART_SIZE].tolist()
            model = self._replace_shares(model, part, self._documents(part, start, len(keys)))
        return model

    def _documents(self, keys: Sequence[int], done: int, total: int) -> Documents:
        parts = []
        for start in range(0, max(len(keys), 1), 2000):
            self._context.listener.progress("learning", done + start, total)
            descriptions = [each.description for each in self._graph.entities(keys[start : start + 2000])]
            facts = tabulate(descriptions, self._graph.profile, self._graph.nodes)
            parts.append(to_documents(facts, self._recipe.augment))
        return concatenate(parts)

    def _replace_shares(self, model: eslda.Model, keys: Sequence[int], documents: Documents) -> eslda.Model:
        retired = self._database.read(versions.shares, self._last, keys) if self._last else {}
        rows = np.frombuffer(b"".join(retired.values()), eslda.SHARE)
        model, shares = eslda.learn(model, documents, rows, self._recipe.inference)
        self._entities += len(shares) - len(retired)
        self._add_shares(dict.fromkeys(retired) | dict(zip(documents.keys.tolist(), shares, strict=True)))
        return model

    def _add_shares(self, shares: Mapping[int, bytes | None]) -> None:
        for batch in in_batches(shares.items(), 10_000):
            self._write(versions.add_shares, [(self._id, key, data) for key, data in batch])

    def _write(self, work: Callable[..., None], *arguments: Any) -> None:
        def checked(transaction: Transaction) -> None:
            if not versions.is_under_way(transaction, self._id):
                raise _TakenOver
            work(transaction, *arguments)

        self._database.write(checked)

    def _publish(self, transaction: Transaction, base_id: int) -> None:
        versions.publish(transaction, self._id, base_id, self._entities, self._changes)
        jobs.release_held(transaction)
        jobs.requeue(transaction, results.outgrown(transaction, self._entities), Lane.BACKGROUND)
