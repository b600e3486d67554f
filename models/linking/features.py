"""What the ranked linker sees of a candidate. Nothing here names an entity, so it carries over between bases."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints, combine, positions_in
from models.linking.candidates import Candidates, Route
from models.linking.entries import EntityType, Match
from models.linking.expansion import EntryModels, local_models
from models.linking.passages import Passage

_ALIKE = Match.ALIAS, Match.DISAMBIGUATION, Match.PRIOR
"""Bases differ in which of these they have, so what is learned of one must hold for the others."""
_DILUTION = {"shares links": 1.0, "links to": 0.5}
"""An entity with many links meets others by chance, so its ties count for less."""
CONTEXT_MU = 100.0
PEOPLE_FOR_A_LINK = 5000


def best_of_query(candidates: Candidates, values: Floats) -> Floats:
    """For each candidate, the highest value among its query's."""
    best = np.full(len(candidates.queries), -np.inf)
    np.maximum.at(best, candidates.query, values)
    return best[candidates.query]


def own_traits(candidates: Candidates, passages: Sequence[Passage], background: Floats) -> dict[str, Floats | Ints]:
    """Those that do not depend on what other mentions mean."""
    query, queries = candidates.query, candidates.queries
    popularity, in_links, sorts = (candidates.column(name) for name in ("popularity", "in_links", "entity_type"))
    # A region often has no population of its own, but its towns link to it.
    reach = np.where(popularity >= 0, popularity, in_links * np.where(sorts == EntityType.PLACE, PEOPLE_FOR_A_LINK, 1))
    fame, linked = np.log1p(reach), np.log1p(in_links)
    is_own_name = candidates.routes % (1 << len(Match)) > 0
    has_prior = np.bincount(query, candidates.priors, len(queries))[query] > 0
    weights = np.where(has_prior, candidates.priors, (1 + reach) ** 0.7 * is_own_name)
    prior = weights / np.maximum(np.bincount(query, weights, len(queries))[query], 1e-12)
    wanted, is_part, words, is_lower = (
        np.array(
            [(each.entity_type, each.is_part_of_name, each.name.count(" "), each.name.islower()) for each in queries],
            np.float64,
        )
        .reshape(-1, 4)[query]
        .T
    )
    has_longer = best_of_query(candidates, candidates.has(Route.LONGER_NAME) * 1.0)
    titles = [entry.title for entry in candidates.entries]
    pairs = [
        (titles[entry], queries[number].name)
        for entry, number in zip(candidates.entry.tolist(), query.tolist(), strict=True)
    ]
    is_verbatim, holds_name, extra_words = (
        np.array([(title == name, name in title, title.count(" ")) for title, name in pairs], np.float64)
        .reshape(-1, 3)
        .T
    )
    entries = EntryModels(candidates, background, True, CONTEXT_MU)
    contexts = {
        "words": local_models(candidates, passages, False, None),
        "names": local_models(candidates, passages, True, 30.0),
    }
    traits: dict[str, Floats | Ints] = {
        route.name: candidates.has(route) for route in (*Match, *Route) if route not in _ALIKE
    }
    traits["TITLE"] = candidates.has(Match.TITLE) | traits.pop("REDIRECT").astype(np.int64)
    traits["alias"] = np.minimum(sum(candidates.has(route) for route in _ALIKE), 1)
    traits |= {
        "verbatim": is_verbatim,
        "title holds the name": holds_name,
        "longer title": np.clip(extra_words - words, 0, 3) * holds_name,
        "another title": (1 - holds_name) * prior,
        "beside a title": best_of_query(candidates, candidates.has(Match.TITLE) * 1.0) - candidates.has(Match.TITLE),
        "beside a longer name": has_longer - candidates.has(Route.LONGER_NAME),
        "part of an unknown name": is_part * (1 - has_longer),
        "prior": prior,
        "log prior": np.log(prior + 0.005) * has_prior,
        "log share of fame": np.log(prior + 0.005) * ~has_prior,
        "fame": (fame - 10) / 5 * (popularity >= 0),
        "fame behind": (fame - best_of_query(candidates, fame)) / 5,
        "fame unknown": (popularity < 0) * (best_of_query(candidates, popularity) >= 0) * 1.0,
        "linked": linked / 3,
        "linked behind": (linked - best_of_query(candidates, linked)) / 3,
        "has links": np.minimum(candidates.sizes("links"), 1),
        "has text": np.minimum(candidates.sizes("text_words"), 1),
        "has a place": np.minimum(candidates.sizes("places"), 1),
        "rivals": np.log(np.diff(candidates.starts)[query]),
        "words in name": np.minimum(words, 2),
        "lower case": is_lower,
        "same sort": (wanted == sorts) * (sorts != EntityType.UNKNOWN) * 1.0,
        "other sort": (wanted != sorts) * (sorts != EntityType.UNKNOWN) * (wanted != EntityType.UNKNOWN) * 1.0,
        "seems a person": (wanted == EntityType.PERSON) * 1.0,
    }
    for name, models in contexts.items():
        gain = np.sqrt(entries.gain(models))
        traits |= {f"context {name}": gain, f"context {name} behind": gain - best_of_query(candidates, gain)}
    return traits


class _Overlap:
    """Sums belief over what the candidates of a document's *other* queries have in common with a candidate."""

    def __init__(
        self, candidates: Candidates, givers: tuple[Ints, Ints], takers: tuple[Ints, Ints], by_qualifier: bool = False
    ) -> None:
        """Each side is pairs of a candidate and a key. Time grows with the pairs, not with their product."""
        self._givers, self._takers, self._size = givers[0], takers[0], len(candidates.entry)
        self._scopes = []
        qualifier = np.array([query.qualifier for query in candidates.queries], np.int64)[candidates.query]
        scopes = (
            [(1, candidates.query, qualifier)]
            if by_qualifier
            else [(1, candidates.document, candidates.document), (-1, candidates.query, candidates.query)]
        )
        for sign, of_giver, of_taker in scopes:
            codes, given = np.unique(combine(of_giver[givers[0]], givers[1], 0), return_inverse=True)
            self._scopes.append((sign, given, positions_in(codes, combine(of_taker[takers[0]], takers[1], 0))))

    def __call__(self, belief: Floats) -> Floats:
        taken = sum(
            sign * np.append(np.bincount(given, belief[self._givers]), 0)[places]
            for sign, given, places in self._scopes
        )
        return np.bincount(self._takers, np.log1p(np.maximum(taken, 0)), self._size).astype(np.float64)


class Coherence:
    """How a candidate is tied to what the other mentions are believed to mean."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        itself = np.arange(len(candidates.entry)), candidates.keys[candidates.entry]
        links, places = (candidates.ragged(name, np.int64) for name in ("links", "places"))
        self._spread = np.maximum(np.bincount(links[0], minlength=len(candidates.entry)) / 2, 1)
        self._overlaps = {
            "links to": _Overlap(candidates, itself, links),
            "linked from": _Overlap(candidates, links, itself),
            "shares links": _Overlap(candidates, links, links),
            "nearby": _Overlap(candidates, places, places),
            "same entity": _Overlap(candidates, itself, itself),
            "in its qualifier": _Overlap(candidates, itself, links, by_qualifier=True),
        }

    def traits(self, belief: Floats) -> dict[str, Floats]:
        traits: dict[str, Floats] = {}
        for name, overlap in self._overlaps.items():
            tie = np.log1p(overlap(belief) / self._spread ** _DILUTION.get(name, 0))
            traits |= {name: tie, f"{name} behind": tie - best_of_query(self._candidates, tie)}
        return traits
