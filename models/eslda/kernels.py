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

from models.arrays import Floats, Ints, kernel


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
                    in_document[np.uint32(topics[slot])] += weights[token] * own[slot]
            for _ in range(sweeps if alone else 1):
                for token in range(first, last):
                    own = shares[slot_starts[token] : slot_starts[token + 1]]
                    if len(own) == 1:
                        continue
                    topics = pair_topics[first_pair[token] : first_pair[token] + len(own)]
                    mass = pair_mass[first_pair[token] : first_pair[token] + len(own)]
                    total = 0.0
                    for slot in range(len(own)):
                        topic, share = np.uint32(topics[slot]), own[slot]
                        odds[slot] = (in_document[topic] - share) * (mass[slot] - share) / (topic_mass[topic] - share)
                        total += odds[slot]
                    scale = 1.0 / total
                    for slot in range(len(own)):
                        topic, share = np.uint32(topics[slot]), np.float32(odds[slot] * scale)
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
def _uniform(states: Ints, document: int) -> float:
    """The next number in [0, 1) of a document's own SplitMix64 stream."""
    states[document] += -7046029254386353131
    bits = np.uint64(states[document])
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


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
    states: Ints,
) -> Floats:
    """The paper's collapsed Gibbs sampler, averaged over the last four fifths of its sweeps.

    `states` has a random state for each document.
    """
    burn_in = sweeps // 5
    visits = np.zeros(slot_starts[-1], np.float32)
    assigned = np.repeat(observed, weights)
    untouched = topic_mass.copy()
    in_document = np.full(len(topic_mass), alpha)
    odds = np.empty(len(topic_mass))
    if not alone:
        _add_observed(0, len(weights), first_pair, weights, observed, pair_topics, pair_mass, topic_mass)
    for outer in range(1 if alone else sweeps):
        end = 0
        for document in range(len(starts) - 1):
            first, last = starts[document], starts[document + 1]
            if alone:
                topic_mass[:] = untouched
                _add_observed(first, last, first_pair, weights, observed, pair_topics, pair_mass, topic_mass)
            begin = end
            for token in range(first, last):
                for word in range(end, end + weights[token]):
                    in_document[np.uint32(pair_topics[first_pair[token] + assigned[word]])] += 1.0
                end += weights[token]
            for inner in range(sweeps if alone else 1):
                counted = outer + inner >= burn_in
                at = begin
                for token in range(first, last):
                    own = visits[slot_starts[token] : slot_starts[token + 1]]
                    choices = assigned[at : at + weights[token]]
                    at += weights[token]
                    if len(own) == 1:
                        own[0] = weights[token] * (sweeps - burn_in)
                        continue
                    topics = pair_topics[first_pair[token] : first_pair[token] + len(own)]
                    mass = pair_mass[first_pair[token] : first_pair[token] + len(own)]
                    total = 0.0
                    for slot in range(len(own)):
                        topic = np.uint32(topics[slot])
                        odds[slot] = in_document[topic] * mass[slot] / topic_mass[topic]
                        total += odds[slot]
                    # Repeats of a token differ in two odds at most, and most stay where they are.
                    for word in range(len(choices)):
                        old = np.uint32(choices[word])
                        topic = np.uint32(topics[old])
                        stay = (in_document[topic] - 1.0) * (mass[old] - 1.0) / (topic_mass[topic] - 1.0)
                        draw = _uniform(states, document) * (total - odds[old] + stay) - stay
                        if draw >= 0.0:
                            total -= odds[old]
                            odds[old] = 0.0
                            new = 0
                            while new < len(own) - 1 and draw >= odds[new]:
                                draw -= odds[new]
                                new += 1
                            odds[old] = stay
                            in_document[topic] -= 1.0
                            mass[old] -= 1.0
                            topic_mass[topic] -= 1.0
                            topic = np.uint32(topics[new])
                            in_document[topic] += 1.0
                            mass[new] += 1.0
                            topic_mass[topic] += 1.0
                            total += stay - odds[new]
                            odds[new] = in_document[topic] * mass[new] / topic_mass[topic]
                            total += odds[new]
                            choices[word] = new
                        if counted:
                            own[np.uint32(choices[word])] += 1.0
            at = begin
            for token in range(first, last):
                for word in range(at, at + weights[token]):
                    in_document[np.uint32(pair_topics[first_pair[token] + assigned[word]])] = alpha
                at += weights[token]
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
