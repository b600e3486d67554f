"""How a candidate is tied to what the document's other mentions are believed to mean."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, combine, positions_in
from models.linking.candidates import Candidates

# Chosen on the dev splits of the news and the places.
DILUTION = {"shares_links": 1.0, "links_to": 0.5}
"""An entity with many links meets others by chance, so its ties are divided by this power of their number."""


class _Keys(NamedTuple):
    """Pairs of a candidate and one of its keys."""

    candidates: Ints
    keys: Ints


class _Overlap:
    """Sums belief over the keys that other candidates have in common with a candidate.

    Time grows with the number of keys, and not with the number of pairs of candidates.
    """

    def __init__(self, size: int, givers: _Keys, takers: _Keys) -> None:
        self._size, self._givers, self._takers = size, givers, takers
        self._scopes: list[tuple[int, Ints, Ints]] = []

    def add_scope(self, sign: int, of_giver: Ints, of_taker: Ints) -> "_Overlap":
        """Count, or with a sign of -1 discount, the givers whose scope is the taker's."""
        given = combine(of_giver[self._givers.candidates], self._givers.keys, 0)
        codes, slots = np.unique(given, return_inverse=True)
        taken = positions_in(codes, combine(of_taker[self._takers.candidates], self._takers.keys, 0))
        self._scopes.append((sign, slots, taken))
        return self

    def support(self, belief: Floats) -> Floats:
        given = belief[self._givers.candidates]
        total = sum(sign * np.append(np.bincount(slots, given), 0)[taken] for sign, slots, taken in self._scopes)
        return np.bincount(self._takers.candidates, np.log1p(np.maximum(total, 0)), self._size).astype(np.float64)


class Coherence:
    """The ties between a batch's candidates, prepared once for all rounds."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        size, document, query = len(candidates), candidates.document, candidates.query
        itself = _Keys(np.arange(size), candidates.keys[candidates.entry])
        links, places = _Keys(*candidates.items("links")), _Keys(*candidates.items("places"))
        qualifier = np.array([query.qualifier for query in candidates.queries], np.int64)[query]

        def with_other_queries(givers: _Keys, takers: _Keys) -> _Overlap:
            return _Overlap(size, givers, takers).add_scope(1, document, document).add_scope(-1, query, query)

        self._link_counts = np.maximum(np.bincount(links.candidates, minlength=size) / 2, 1)
        self._overlaps = {
            "links_to": with_other_queries(itself, links),
            "linked_from": with_other_queries(links, itself),
            "shares_links": with_other_queries(links, links),
            "nearby": with_other_queries(places, places),
            "same_entity": with_other_queries(itself, itself),
            "in_qualifier": _Overlap(size, itself, links).add_scope(1, query, qualifier),
        }

    def features(self, belief: Floats) -> dict[str, Floats]:
        """Return each kind of tie under a belief in each candidate, and how far it is behind the best rival's."""
        features: dict[str, Floats] = {}
        for name, overlap in self._overlaps.items():
            tie = np.log1p(overlap.support(belief) / self._link_counts ** DILUTION.get(name, 0))
            features[name] = tie
            features[f"{name}_behind"] = tie - self._candidates.best_of_query(tie)
        return features
