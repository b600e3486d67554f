"""What the ranked linker sees of a candidate. Nothing here names an entity, so it carries over between bases.

The keys of each dictionary are the features' ids. Stored weights are matched by them, so an id keeps its meaning.
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.linking.candidates import Candidates
from models.linking.entries import EntityType
from models.linking.knowledge_base import KnowledgeBase
from models.linking.language_models import EntryModels, local_models
from models.linking.names import NameMatch
from models.linking.passages import Passage
from models.linking.queries import Route

# Chosen on the dev splits of the news and the places.
CONTEXT_MU = 100.0
CONTEXT_SIGMA = 30.0
PEOPLE_FOR_A_LINK = 5000
"""A region often has no population of its own, but its towns link to it."""
POPULARITY_POWER = 0.7

Features = dict[str, Floats]


def own_features(candidates: Candidates, passages: Sequence[Passage], base: KnowledgeBase) -> Features:
    """Return the features that do not depend on what other mentions mean."""
    popularity = _popularity_features(candidates)
    is_vocabulary = base.is_vocabulary()
    is_term = candidates.of_entries([entry.is_term(is_vocabulary) for entry in candidates.entries])
    return {
        "bias": np.ones(len(candidates)),
        **_route_features(candidates),
        **_name_features(candidates, popularity["prior"], is_term),
        **_near_match_features(candidates, is_term),
        **popularity,
        **_type_features(candidates),
        **_example_features(candidates),
        **_context_features(candidates, passages, base.background()),
    }


def _route_features(candidates: Candidates) -> Features:
    has, best = candidates.has, candidates.best_of_query
    is_longer_name = has(Route.LONGER_NAME)
    is_exact = (candidates.routes % (1 << NameMatch.VARIANT) > 0).astype(np.float64)
    is_variant = has(NameMatch.VARIANT) * (1 - is_exact)
    return {
        "title": np.maximum(has(NameMatch.TITLE), has(NameMatch.REDIRECT)),
        "short_title": has(NameMatch.SHORT_TITLE),
        # Bases differ in which of these they have, so what is learned of one must hold for the others.
        "alias": np.maximum.reduce([has(NameMatch.ALIAS), has(NameMatch.DISAMBIGUATION), has(NameMatch.PRIOR)]),
        "abbreviation": has(NameMatch.ABBREVIATION),
        "surname": has(NameMatch.SURNAME),
        "variant": is_variant,
        "variant_beside_exact": is_variant * best(is_exact),
        "longer_name": is_longer_name,
        "joined_place": has(Route.JOINED_PLACE),
        "spelled_out": has(Route.SPELLED_OUT),
        "defined": has(Route.DEFINED),
        "beside_title": best(has(NameMatch.TITLE)) - has(NameMatch.TITLE),
        "beside_longer_name": best(is_longer_name) - is_longer_name,
        "against_definition": candidates.of_queries([query.long_form is not None for query in candidates.queries])
        * (1 - np.maximum(has(Route.DEFINED), has(Route.NEAR))),
        "part_of_unknown_name": candidates.of_queries([query.is_part_of_name for query in candidates.queries])
        * (1 - best(is_longer_name)),
        "rivals": np.log(np.diff(candidates.starts)[candidates.query]),
    }


def _name_features(candidates: Candidates, prior: Floats, is_term: Floats) -> Features:
    queries, entries = candidates.queries, candidates.entries
    titles = [entries[entry].title for entry in candidates.entry.tolist()]
    names = [queries[query].name for query in candidates.query.tolist()]
    is_verbatim = np.fromiter(map(str.__eq__, titles, names), np.float64, len(names))
    holds_name = np.fromiter(map(str.__contains__, titles, names), np.float64, len(names))
    name_spaces = candidates.of_queries([query.name.count(" ") for query in queries])
    title_spaces = candidates.of_entries([entry.title.count(" ") for entry in entries])
    is_lower_case = candidates.of_queries([query.name.islower() for query in queries])
    is_proper = 1 - is_term
    return {
        "verbatim": is_verbatim,
        "title_holds_name": holds_name,
        "longer_title": np.clip(title_spaces - name_spaces, 0, 3) * holds_name,
        "other_title": (1 - holds_name) * prior * is_proper,
        "words_in_name": np.minimum(name_spaces, 2),
        "lower_case": is_lower_case * is_proper,
        "term": is_term,
        "lower_case_term": is_lower_case * is_term,
        # Of two terms that share a name, the one with more synonyms is mostly the broader and better known.
        "term_synonyms_behind": is_term
        * _behind(candidates, np.log(candidates.of_entries([entry.name_lines.count("\n") + 1 for entry in entries]))),
    }


def _near_match_features(candidates: Candidates, is_term: Floats) -> Features:
    is_near, similarity = candidates.has(Route.NEAR), candidates.similarities
    name_counts = candidates.of_entries([entry.name_lines.count("\n") for entry in candidates.entries])
    title_lengths = candidates.of_entries([entry.title.count(" ") + 1 for entry in candidates.entries])
    return {
        "near": is_near,
        "near_term": is_near * is_term,
        "similarity": is_near * (similarity - 0.7) * 5,
        "similarity_behind": is_near * _behind(candidates, similarity) * 5,
        "coverage": is_near * (candidates.coverages - 0.7) * 3,
        "full_coverage": (candidates.coverages > 0.999).astype(np.float64),
        "containment": is_near * (candidates.containments - 0.7) * 3,
        # Of terms that fit about as well, one with many synonyms and a short title is mostly the broader.
        "near_term_synonyms": is_near * is_term * np.log(name_counts) / 2,
        "near_title_length": is_near * is_term * np.log(title_lengths),
        "term_inside_mention": is_term * (candidates.containments > 0.999),
    }


def _popularity_features(candidates: Candidates) -> Features:
    entries = candidates.entries
    stated = candidates.of_entries([entry.popularity for entry in entries])
    in_links = candidates.of_entries([entry.in_links for entry in entries])
    is_place = candidates.of_entries([entry.entity_type == EntityType.PLACE for entry in entries])
    is_stated = stated >= 0
    reach = np.where(is_stated, stated, in_links * np.where(is_place, PEOPLE_FOR_A_LINK, 1))
    popularity, linked = np.log1p(reach), np.log1p(in_links)

    is_own_name = candidates.routes % (1 << len(NameMatch)) > 0
    has_prior = candidates.total_of_query(candidates.priors) > 0
    weights = np.where(has_prior, candidates.priors, (1 + reach) ** POPULARITY_POWER * is_own_name)
    prior = weights / np.maximum(candidates.total_of_query(weights), 1e-12)
    log_prior = np.log(prior + 0.005)
    is_unranked = np.maximum(candidates.has(Route.NEAR), candidates.has(Route.DEFINED)) > 0
    return {
        "prior": prior,
        "log_prior": np.where(has_prior & ~is_unranked, log_prior, 0),
        "log_popularity_share": np.where(has_prior | is_unranked, 0, log_prior),
        "popularity": np.where(is_stated, (popularity - 10) / 5, 0),
        "popularity_behind": _behind(candidates, popularity) / 5,
        "popularity_unknown": (~is_stated & (candidates.best_of_query(stated) >= 0)).astype(np.float64),
        "in_links": linked / 3,
        "in_links_behind": _behind(candidates, linked) / 3,
        "has_links": candidates.of_entries([bool(entry.links) for entry in entries]),
        "has_text": candidates.of_entries([bool(entry.text_words) for entry in entries]),
        "has_coordinates": candidates.of_entries([bool(entry.places) for entry in entries]),
    }


def _type_features(candidates: Candidates) -> Features:
    cued = candidates.of_queries([query.entity_type for query in candidates.queries])
    actual = candidates.of_entries([entry.entity_type for entry in candidates.entries])
    are_known = (cued != EntityType.UNKNOWN) & (actual != EntityType.UNKNOWN)
    return {
        "same_type": (are_known & (cued == actual)).astype(np.float64),
        "other_type": (are_known & (cued != actual)).astype(np.float64),
        "seems_person": (cued == EntityType.PERSON).astype(np.float64),
    }


def _example_features(candidates: Candidates) -> Features:
    """What the user's training documents did with this name."""
    agreeing = candidates.examples
    return {
        "example_entity": np.log1p(candidates.of_entries([entry.examples for entry in candidates.entries])) / 2,
        "example": np.minimum(agreeing, 1),
        "examples_for": np.log1p(agreeing),
        "examples_against": np.log1p(np.maximum(candidates.query_examples[candidates.query] - agreeing, 0)),
    }


def _context_features(candidates: Candidates, passages: Sequence[Passage], background: Floats) -> Features:
    entry_models = EntryModels(candidates, background, with_text=True, mu=CONTEXT_MU)
    contexts = {
        "context_words": local_models(candidates, passages, names_only=False, sigma=None),
        "context_names": local_models(candidates, passages, names_only=True, sigma=CONTEXT_SIGMA),
    }
    features = {}
    for name, models in contexts.items():
        features[name] = np.sqrt(entry_models.gain(models))
        features[f"{name}_behind"] = _behind(candidates, features[name])
    return features


def _behind(candidates: Candidates, values: Floats) -> Floats:
    return values - candidates.best_of_query(values)
