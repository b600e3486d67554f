"""LDA over groups of equal words, in float32.

    starts   (documents + 1)   each document's groups
    words    (groups)
    counts   (groups)          how often the word occurs in the document
    table    (words, topics)   expected counts, or for `fold_in` probabilities

Sums over topics may be reordered (`vectorised`), which makes these loops several times faster.
"""

import numpy as np

from models.arrays import Floats, Ints, vectorised

KEPT_TOPICS = 8
"""How many topics are remembered for each group, which bounds memory whatever the number of topics."""


@vectorised
def _infer(rows: Floats, counts: Floats, alpha: float, passes: int, theta: Floats) -> None:
    """One document's unnormalised θ from its words' rows of probabilities."""
    gathered = np.empty_like(theta)
    theta[:] = 1
    for _ in range(passes):
        gathered[:] = 0
        for group in range(len(counts)):
            total = np.float32(1e-30)
            for topic in range(len(theta)):
                total += rows[group, topic] * theta[topic]
            scale = counts[group] / total
            for topic in range(len(theta)):
                gathered[topic] += rows[group, topic] * scale
        for topic in range(len(theta)):
            theta[topic] = theta[topic] * gathered[topic] + np.float32(alpha)


@vectorised
def fold_in(starts: Ints, words: Ints, counts: Floats, table: Floats, alpha: float, passes: int) -> Floats:
    """Infer each document's θ by CVB0, which sharpens it with every word and so needs few passes."""
    topics = table.shape[1]
    thetas = np.full((len(starts) - 1, topics), alpha, np.float32)
    shares = np.empty((np.diff(starts).max() if len(words) else 0, topics), np.float32)
    for document in range(len(thetas)):
        first, theta = starts[document], thetas[document]
        size = starts[document + 1] - first
        for step in range(passes + 1):
            for group in range(size):
                word, count, total = words[first + group], counts[first + group], np.float32(1e-30)
                if step == 0:
                    for topic in range(topics):
                        shares[group, topic] = table[word, topic]
                        total += table[word, topic]
                else:
                    for topic in range(topics):
                        old = shares[group, topic]
                        shares[group, topic] = table[word, topic] * max(theta[topic] - old, np.float32(alpha))
                        theta[topic] -= count * old
                        total += shares[group, topic]
                scale = np.float32(1) / total
                for topic in range(topics):
                    shares[group, topic] *= scale
                    theta[topic] += count * shares[group, topic]
        theta /= theta.sum()
    return thetas


@vectorised
def online_em(starts: Ints, words: Ints, counts: Floats, order: Ints, table: Floats, alpha: float, beta: float) -> None:
    """Add each document of `order` to `table`, later ones with more weight, so that early guesses fade."""
    topics = table.shape[1]
    totals = table.sum(axis=0)
    theta, inverse = np.empty(topics, np.float32), np.empty(topics, np.float32)
    rows = np.empty((np.diff(starts).max(), topics), np.float32)
    for step, document in enumerate(order):
        first, last = starts[document], starts[document + 1]
        weight = np.float32(1 + step / (4 * topics))
        smoothing = np.float32(beta * weight)
        for topic in range(topics):
            inverse[topic] = 1 / (totals[topic] + smoothing * len(table))
        for group in range(first, last):
            for topic in range(topics):
                rows[group - first, topic] = (table[words[group], topic] + smoothing) * inverse[topic]
        _infer(rows, counts[first:last], alpha, 3, theta)
        for group in range(first, last):
            total = np.float32(1e-30)
            for topic in range(topics):
                total += rows[group - first, topic] * theta[topic]
            scale = weight * counts[group] / total
            for topic in range(topics):
                added = rows[group - first, topic] * theta[topic] * scale
                table[words[group], topic] += added
                totals[topic] += added


@vectorised
def sweep(
    starts: Ints,
    words: Ints,
    counts: Floats,
    table: Floats,
    kept_topics: Ints,
    kept_shares: Floats,
    alpha: float,
    beta: float,
    guide: Floats,
) -> None:
    """Run one sweep of CVB0, updating `table` and each group's kept topics and their shares in place.

    The first sweep has a `guide` to take probabilities from, since `table` does not hold these documents yet.
    """
    topics, is_first = table.shape[1], len(guide) > 0
    totals = table.sum(axis=0) + np.float32(beta * len(table))
    inverse = np.float32(1) / totals
    theta, odds = np.empty(topics, np.float32), np.empty(topics, np.float32)
    for document in range(len(starts) - 1):
        first, last = starts[document], starts[document + 1]
        theta[:] = alpha
        if is_first:
            _infer(guide[words[first:last]], counts[first:last], alpha, 4, theta)
        for group in range(first, last):
            for slot in range(KEPT_TOPICS):
                theta[kept_topics[group, slot]] += counts[group] * kept_shares[group, slot]
        for group in range(first, last):
            word, count, total = words[group], counts[group], np.float32(0)
            if is_first:
                for topic in range(topics):
                    odds[topic] = theta[topic] * guide[word, topic]
            else:
                for topic in range(topics):
                    odds[topic] = theta[topic] * (table[word, topic] + np.float32(beta)) * inverse[topic]
            # Take the group's old shares out of the counts.
            for slot in range(KEPT_TOPICS):
                topic, share = kept_topics[group, slot], kept_shares[group, slot]
                if share == 0:
                    break
                odds[topic] = (theta[topic] - share) * (max(table[word, topic] - share, 0) + beta) * inverse[topic]
                theta[topic] -= count * share
                table[word, topic] -= count * share
                totals[topic] -= count * share
            # Keep the likeliest topics, of those that are not negligible.
            floor, used = np.float32(0), 0
            for topic in range(topics):
                floor += odds[topic]
            floor *= np.float32(min(0.01, 0.9 / topics))
            for slot in range(KEPT_TOPICS):
                kept_shares[group, slot] = 0
            for topic in range(topics):
                if odds[topic] > floor:
                    slot = used if used < KEPT_TOPICS else int(np.argmin(kept_shares[group]))
                    if odds[topic] > kept_shares[group, slot]:
                        kept_topics[group, slot], kept_shares[group, slot] = topic, odds[topic]
                    used += 1
            # Put the new shares into the counts.
            for slot in range(min(used, KEPT_TOPICS)):
                total += kept_shares[group, slot]
            for slot in range(min(used, KEPT_TOPICS)):
                topic, share = kept_topics[group, slot], kept_shares[group, slot] / total
                kept_shares[group, slot] = share
                table[word, topic] += count * share
                totals[topic] += count * share
                inverse[topic] = 1 / totals[topic]
                if not is_first:
                    theta[topic] += count * share
