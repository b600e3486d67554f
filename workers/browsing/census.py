"""A census of the entities that have results, and of their classes.

It is held in memory, because an index by class would slow every job for the sake of a few pages.
"""

import threading
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Ints
from workers.browsing import store
from workers.db.database import Database

QUICK_SECONDS = 0.1
"""A census that takes less than this is taken again as soon as anything has changed."""
REST_FACTOR = 30
"""A slower one is kept for this many times as long as it took, however busy the workers are."""


@dataclass(frozen=True)
class ClassCount:
    """A class, and how many entities have it as an asserted, accepted or predicted type."""

    uri: str
    label: str
    entities: int


@dataclass(frozen=True)
class Census:
    """Each array has keys of entities, those with the most triples first."""

    keys: Ints
    classes: dict[str, ClassCount]
    """By IRI, the largest first."""
    members: dict[str, Ints]

    def ranks_of(self, keys: Ints) -> Ints:
        """Return the places in `self.keys` of those of `keys` that are there, in the order given."""
        return _places_of(keys, self.keys, self._by_key)

    @cached_property
    def _by_key(self) -> Ints:
        return np.argsort(self.keys)


def _places_of(wanted: Ints, values: Ints, order: Ints) -> Ints:
    """Find the `wanted` that are among `values`. `order` sorts the values."""
    following = np.searchsorted(values, wanted, sorter=order)
    is_inside = following < len(values)
    places = order[following[is_inside]]
    found: Ints = places[values[places] == wanted[is_inside]]
    return found


def take_census(database: Database) -> Census:
    ids, keys, triples = np.array(database.read(store.entity_sizes), np.int64).reshape(-1, 3).T
    order = np.lexsort((keys, -triples))
    ids, keys = ids[order], keys[order]
    by_id = np.argsort(ids)
    counts, members = [], {}
    for uri, label, member_ids in database.read(store.classes):
        members[uri] = keys[np.sort(_places_of(np.fromstring(member_ids, np.int64, sep=","), ids, by_id))]
        counts.append(ClassCount(uri, label, len(members[uri])))
    counts.sort(key=lambda count: (-count.entities, count.label, count.uri))
    return Census(keys, {count.uri: count for count in counts}, members)


class CensusCache:
    """Keeps the census until results change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._census: Census | None = None
        self._stamp: object = None
        self._rests_until = 0.0

    def current(self) -> Census:
        with self._lock:
            stamp, began = self._database.read(store.results_stamp), time.monotonic()
            if self._census is None or (stamp != self._stamp and began >= self._rests_until):
                self._census, self._stamp = take_census(self._database), stamp
                taken = time.monotonic() - began
                self._rests_until = began + REST_FACTOR * taken if taken > QUICK_SECONDS else 0.0
            return self._census
