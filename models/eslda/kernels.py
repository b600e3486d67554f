"""Inference for ES-LDA, sparse because a word may take only the predicates that it was seen with.

A *pair* is a word with one such predicate, and a *slot* is a token with one of its word's pairs.
Both kernels take the same arrays, and evaluate the paper's equation 5:

    starts        (documents + 1)  each document's tokens
    first_pair    (tokens)         where the pairs of a token's word begin
    slot_starts   (tokens + 1)     each token's slots, which line up with those pairs
    weights       (tokens)         how many times the token is repeated
    observed      (tokens)         which of its slots has the predicate of its triple
    pair_topics   (pairs)
    pair_mass     (pairs)          n(r, o) + Λβ, without these documents; changed in place
    topic_mass    (topics)         the same, summed over all words; changed in place

They return the expected count in each slot. With `alone`, each document is folded in by itself:
`sweeps` times in a row, and unseen by the others, provided that they share no pairs.
"""

import numpy as np

from models.arrays import Floats, Ints, kernel, next_random

_at = np.uint32
"""An index that Numba need not check for being negative."""


@kernel
def _add_observed(
    first: int,
    last: int,
    first_pair: Ints,
    weights: Ints,
    observed: Ints,
    pair_topics: Ints,
    pair_mass: Floats,
    topic_mass: Floats,
) -> None:
    for token in range(first, last):
        pair = first_pair[token] + observed[token]
        pair_mass[pair] += weights[token]
        topic_mass[pair_topics[pair]] += weights[token]


@kernel
def cvb0(
    starts: Ints,
    first_pair: Ints,
    slot_starts: Ints,
    weights: Ints,
    observed: Ints,
    pair_topics: Ints,
    pair_mass: Floats,
    topic_mass: Floats,
    alpha: float,
    sweeps: int,
    alone: bool,
) -> Floats:
    """Zero-order collapsed variational Bayes, started from the observed predicates."""
    shares = np.zeros(slot_starts[-1], np.float32)
    for token in range(len(weights)):
        shares[slot_starts[token] + observed[token]] = 1.0
    untouched = topic_mass.copy()
    in_document = np.zeros(len(topic_mass))
    odds = np.empty(len(topic_mass))
    if not alone:
        _add_observed(0, len(weights), first_pair, weights, observed, pair_topics, pair_mass, topic_mass)
    for _ in range(1 if alone else sweeps):
        for document in range(len(starts) - 1):
            first, last = starts[document], starts[document + 1]
            if alone:
                topic_mass[:] = untouched
                _add_observed(first, last, first_pair, weights, observed, pair_topics, pair_mass, topic_mass)
            elif slot_starts[last] - slot_starts[first] == last - first:
                continue
            in_document[:] = alpha
            for token in range(first, last):
                own = shares[slot_starts[token] : slot_starts[token + 1]]
                topics = pair_topics[first_pair[token] : first_pair[token] + len(own)]
                for slot in range(len(own)):
                    in_document[_at(topics[slot])] += weights[token] * own[slot]
            for _ in range(sweeps if alone else 1):
                for token in range(first, last):
                    own = shares[slot_starts[token] : slot_starts[token + 1]]
                    if len(own) == 1:
                        continue
                    topics = pair_topics[first_pair[token] : first_pair[token] + len(own)]
                    mass = pair_mass[first_pair[token] : first_pair[token] + len(own)]
                    total = 0.0
                    for slot in range(len(own)):
                        topic, share = _at(topics[slot]), own[slot]
                        odds[slot] = (in_document[topic] - share) * (mass[slot] - share) / (topic_mass[topic] - share)
                        total += odds[slot]
                    scale = 1.0 / total
                    for slot in range(len(own)):
                        topic, share = _at(topics[slot]), np.float32(odds[slot] * scale)
                        change = weights[token] * (np.float64(share) - own[slot])
                        own[slot] = share
                        in_document[topic] += change
                        mass[slot] += change
                        topic_mass[topic] += change
    for token in range(len(weights)):
        for slot in range(slot_starts[token], slot_starts[token + 1]):
            shares[slot] *= weights[token]
    return shares


@kernel
def gibbs(
    starts: Ints,
    first_pair: Ints,
    slot_starts: Ints,
    weights: Ints,
    observed: Ints,
    pair_topics: Ints,
    pair_mass: Floats,
    topic_mass: Floats,
    alpha: float,
    sweeps: int,
    alone: bool,
    seeds: Ints,
) -> Floats:
    """The paper's collapsed Gibbs sampler, averaged over the last four fifths of its sweeps.

    `seeds` has one for each document. The repeats of a token mostly sit in one slot and stay there,
    so one random number decides for all of them whether any moves.
    """
    burn_in = sweeps // 5
    states = seeds.copy()
    visits = np.zeros(slot_starts[-1], np.float32)
    word_starts = np.cumsum(weights) - weights
    assigned = np.repeat(observed, weights)
    # The predicate that all repeats of a token have, or -1 while they differ; and since when.
    shared_slot, shared_topic = observed.copy(), pair_topics[first_pair + observed]
    since = np.full(len(weights), burn_in, np.int32)
    untouched = topic_mass.copy()
    in_document = np.full(len(topic_mass), alpha)
    odds = np.empty(len(topic_mass))
    if not alone:
        _add_observed(0, len(weights), first_pair, weights, observed, pair_topics, pair_mass, topic_mass)
    for outer in range(1 if alone else sweeps):
        for document in range(len(starts) - 1):
            first, last = _at(starts[document]), _at(starts[document + 1])
            if alone:
                topic_mass[:] = untouched
                _add_observed(
                    starts[document],
                    starts[document + 1],
                    first_pair,
                    weights,
                    observed,
                    pair_topics,
                    pair_mass,
                    topic_mass,
                )
            if slot_starts[last] - slot_starts[first] == last - first:
                continue
            for token in range(first, last):
                if shared_topic[token] >= 0:
                    in_document[_at(shared_topic[token])] += weights[token]
                else:
                    for word in range(word_starts[token], word_starts[token] + weights[token]):
                        in_document[_at(pair_topics[_at(first_pair[token] + assigned[_at(word)])])] += 1.0
            state = states[document]
            for sweep in range(outer, sweeps if alone else outer + 1):
                for token in range(first, last):
                    base, size, repeats = first_pair[token], slot_starts[token + 1] - slot_starts[token], weights[token]
                    if size == 1:
                        continue
                    total = 0.0
                    for slot in range(size):
                        topic = _at(pair_topics[_at(base + slot)])
                        odds[_at(slot)] = in_document[topic] * pair_mass[_at(base + slot)] / topic_mass[topic]
                        total += odds[_at(slot)]
                    state, uniform = next_random(state)
                    begin, resume = word_starts[token], 0
                    if shared_topic[token] >= 0:
                        old, topic = shared_slot[token], _at(shared_topic[token])
                        stay = (in_document[topic] - 1) * (pair_mass[_at(base + old)] - 1) / (topic_mass[topic] - 1)
                        stays = all_stay = stay / (total - odds[_at(old)] + stay)
                        while resume < repeats and uniform < all_stay:
                            resume += 1
                            all_stay *= stays
                        if resume == repeats:
                            continue
                        # What is left of the random number picks where the first to move goes.
                        uniform = uniform * stays / all_stay
                        visits[slot_starts[token] + old] += repeats * max(sweep - since[token], 0)
                    for word in range(begin + resume, begin + repeats):
                        old = assigned[_at(word)]
                        topic = _at(pair_topics[_at(base + old)])
                        stay = (in_document[topic] - 1) * (pair_mass[_at(base + old)] - 1) / (topic_mass[topic] - 1)
                        draw = uniform * (total - odds[_at(old)] + stay) - stay
                        state, uniform = next_random(state)
                        if draw < 0:
                            continue
                        total -= odds[_at(old)]
                        odds[_at(old)], new = 0.0, 0
                        while new < size - 1 and draw >= odds[_at(new)]:
                            draw -= odds[_at(new)]
                            new += 1
                        odds[_at(old)] = stay
                        total += stay - odds[_at(new)]
                        for step in (-1.0, 1.0):
                            slot = old if step < 0 else new
                            topic = _at(pair_topics[_at(base + slot)])
                            in_document[topic] += step
                            pair_mass[_at(base + slot)] += step
                            topic_mass[topic] += step
                        odds[_at(new)] = in_document[topic] * pair_mass[_at(base + new)] / topic_mass[topic]
                        total += odds[_at(new)]
                        assigned[_at(word)] = new
                    old, agree = assigned[_at(begin)], True
                    for word in range(begin + 1, begin + repeats):
                        agree &= assigned[_at(word)] == old
                    shared_slot[token], shared_topic[token] = old, pair_topics[_at(base + old)] if agree else -1
                    since[token] = max(sweep, burn_in)
                    if not agree and sweep >= burn_in:
                        for word in range(begin, begin + repeats):
                            visits[_at(slot_starts[token] + assigned[_at(word)])] += 1
            states[document] = state
            in_document[:] = alpha
    for token in range(len(weights)):
        if shared_topic[token] >= 0:
            visits[slot_starts[token] + shared_slot[token]] += weights[token] * (sweeps - since[token])
    visits /= sweeps - burn_in
    return visits


@kernel
def private_pairs(
    word_numbers: Ints,
    observed_topics: Ints,
    priors: Floats,
    word_starts: Ints,
    pair_topics: Ints,
    counts: Floats,
    support: Ints,
) -> tuple[Ints, Ints, Ints, Floats]:
    """Give each token a copy of its word's pairs in a model, plus its own pair if that is new.

    `word_numbers` is -1 for an unseen word. Returns slot starts, observed slots, topics and masses.
    """
    size = len(word_numbers)
    for word in word_numbers:
        if word >= 0:
            size += word_starts[word + 1] - word_starts[word]
    topics, mass = np.empty(size, np.int32), np.empty(size)
    slot_starts = np.zeros(len(word_numbers) + 1, np.int64)
    observed = np.full(len(word_numbers), -1, np.int32)
    end = 0
    for token, word in enumerate(word_numbers):
        if word >= 0:
            for pair in range(word_starts[word], word_starts[word + 1]):
                if support[pair] > 0:
                    if pair_topics[pair] == observed_topics[token]:
                        observed[token] = end - slot_starts[token]
                    topics[end], mass[end] = pair_topics[pair], counts[pair] + priors[token]
                    end += 1
        if observed[token] < 0:
            observed[token] = end - slot_starts[token]
            topics[end], mass[end] = observed_topics[token], priors[token]
            end += 1
        slot_starts[token + 1] = end
    return slot_starts, observed, topics[:end], mass[:end]


@kernel
def observed_counts(
    starts: Ints, slot_starts: Ints, slot_topics: Ints, counts: Floats, observed_topics: Ints, topics: int
) -> Floats:
    """For each token, the count that its document gives to the token's own predicate."""
    in_document = np.zeros(topics)
    found = np.empty(len(observed_topics))
    for document in range(len(starts) - 1):
        in_document[:] = 0.0
        for slot in range(slot_starts[starts[document]], slot_starts[starts[document + 1]]):
            in_document[slot_topics[slot]] += counts[slot]
        for token in range(starts[document], starts[document + 1]):
            found[token] = in_document[observed_topics[token]]
    return found
