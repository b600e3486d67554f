"""Making the next model version: from nothing, or from the last one and what has changed."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.eslda import model as eslda
from models.eslda.documents import Documents, concatenate, to_documents
from workers.batching import in_batches
from workers.db.transaction import Transaction
from workers.graph.cache import GraphCache
from workers.graph.changes import ModelPublished
from workers.graph.invalidation import invalidate
from workers.queue.leases import Lease, LeaseLost
from workers.training.corpus import tabulate_nodes
from workers.training.fitting import Fitter
from workers.training.models import Models, load_models
from workers.training.store import versions

PART_SIZE = 500_000
"""How many nodes are learned from at a time, which bounds memory. Up to this size, each version is a whole fit."""
READ_AT_A_TIME = 2000


class Learner:
    """Makes one version, under the learner's lease."""

    def __init__(self, lease: Lease, cache: GraphCache) -> None:
        self._lease = lease
        self._context = lease.context
        self._database = lease.context.database
        # Read before the graph is, so that a change made while learning is left for the next version.
        self._changes = self._database.read(versions.read_changes)
        cache.refresh()
        self._graph, self._recipe = cache.graph, cache.recipe
        newest = self._database.read(versions.newest)
        self._last = newest if newest and self._recipe.builds_on(newest.fingerprint) else None
        self._id = lease.write(versions.begin, self._recipe.fingerprint())
        self._entities = self._last.entities if self._last else 0

    def run(self) -> None:
        """Fit, store and publish the version."""
        last = self._last
        earlier = load_models(self._database, last) if last else None
        if last and earlier is None:
            raise LeaseLost  # only another learner can have pushed it out
        keys = array("q", sorted(set(self._changes.values())) if last else self._graph.all_keys())
        is_whole_fit = last is None or (len(keys) > 0 and last.entities + len(keys) <= PART_SIZE)
        summary_model = self._fit_eslda(earlier.eslda if earlier else eslda.Model(), keys, is_whole_fit)
        for chunk in self._fit_others(earlier, summary_model, keys.tolist() if last else []).to_chunks():
            self._lease.write(versions.add_chunks, [(self._id, *chunk)])
        self._lease.write(self._publish, last.base_id if last and not is_whole_fit else self._id)
        self._context.listener.progress("learning", len(keys), len(keys))
        # What follows only frees space, and is right whoever the learner is by now.
        if is_whole_fit:
            while self._database.write(versions.drop_void_shares, self._id):
                pass
        elif last:
            for batch in in_batches(keys, 5000):
                self._database.write(versions.drop_replaced_shares, batch, last._replace(id=self._id))

    def _fit_others(self, earlier: Models | None, summary_model: eslda.Model, changed: Sequence[int]) -> Models:
        fitter = Fitter(self._context, self._graph, self._recipe)
        has_same_topics = self._last is not None and self._last.fingerprint == self._recipe.fingerprint()
        topics, vectors = fitter.fit_topics(earlier if has_same_topics else None, changed)
        if earlier and not changed and self._recipe.typer != "topics":  # nothing but the topics was asked for
            return replace(earlier, topics=topics, vectors=vectors)
        typer, labels = fitter.fit_typer(topics)
        frequencies, reference = fitter.count_frequencies(), fitter.index_reference(typer, labels)
        return Models(summary_model, frequencies, topics, vectors, typer, reference)

    def _fit_eslda(self, model: eslda.Model, keys: "array[int]", is_whole_fit: bool) -> eslda.Model:
        if self._last and is_whole_fit:
            kept = self._database.read(versions.read_shares, self._last)
            for key in keys:
                kept.pop(key, None)
            changed = self._read_documents(keys.tolist(), 0, len(keys))
            model, shares = eslda.update(model, kept, changed, self._recipe.inference)
            self._entities = len(shares)
            self._store_shares(shares)
            return model
        for start in range(0, len(keys), PART_SIZE):
            part = keys[start : start + PART_SIZE].tolist()
            model = self._replace_shares(model, part, self._read_documents(part, start, len(keys)))
        return model

    def _read_documents(self, keys: Sequence[int], done: int, total: int) -> Documents:
        documents = []
        for start in range(0, max(len(keys), 1), READ_AT_A_TIME):
            self._context.listener.progress("learning", done + start, total)
            facts = tabulate_nodes(self._graph, self._graph.entities(keys[start : start + READ_AT_A_TIME]))
            documents.append(to_documents(facts, self._recipe.augment))
        return concatenate(documents)

    def _replace_shares(self, model: eslda.Model, keys: Sequence[int], documents: Documents) -> eslda.Model:
        retired = self._database.read(versions.read_shares, self._last, keys) if self._last else {}
        retired_counts = np.frombuffer(b"".join(retired.values()), eslda.SHARE)
        model, shares = eslda.learn(model, documents, retired_counts, self._recipe.inference)
        self._entities += len(shares) - len(retired)
        self._store_shares(dict.fromkeys(retired) | dict(zip(documents.keys.tolist(), shares, strict=True)))
        return model

    def _store_shares(self, shares: Mapping[int, bytes | None]) -> None:
        for batch in in_batches(shares.items(), 10_000):
            self._lease.write(versions.add_shares, [(self._id, key, share) for key, share in batch])

    def _publish(self, transaction: Transaction, base_id: int) -> None:
        versions.publish(transaction, self._id, base_id, self._entities, self._changes)
        transaction.lock_exclusive()
        invalidate(self._context, transaction, ModelPublished(self._entities))
