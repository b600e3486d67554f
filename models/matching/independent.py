"""Alignment of independent designs. Neighbours mislead there more than they help, so names must carry a pair."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from models.arrays import Flags, Floats, Ints
from models.matching.names import name_likeness
from models.matching.outline import Outline
from models.matching.propagation import Pairs, to_pairs

ACCEPTED_FROM = 0.58
STRUCTURE, UNNAMED = 0.1, 0.1
"""What classes lose for having no matched neighbours; and any pair that only comments or instances support."""
PROPERTY, MISFIT = 0.05, 0.7
"""What a pair of properties loses in any case, since their names are short and recur; and if their ends differ."""
RELATED, UNSTATED = 0.6, 0.7


def align_by_names(
    outlines: tuple[Outline, Outline],
    pairs: Pairs,
    contents: Floats,
    are_classes: Flags,
    given: tuple[Ints, Ints],
    wordnet: Path | None,
) -> tuple[Pairs, Flags]:
    """The pairs scored anew, and which to accept. Classes come first, and then vouch for properties.

    `contents` is how alike the comments of each pair are, or the values of its instances.
    """
    first, second = outlines
    nodes = list(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True))
    names = [
        max(
            (
                name_likeness(ours, theirs, (first.settings[a], second.settings[b]), is_class, wordnet)
                for ours in first.names.get(a, ())
                for theirs in second.names.get(b, ())
            ),
            default=0.0,
        )
        for (a, b), is_class in zip(nodes, are_classes.tolist(), strict=True)
    ]
    text = np.maximum(names, contents - UNNAMED)
    score = np.where(are_classes, text - STRUCTURE * (1 - pairs.structure), 0)
    chosen = to_pairs(pairs.left, pairs.right, text, pairs.structure, score).assigned & (score >= ACCEPTED_FROM)
    partners = dict(
        zip(
            np.append(pairs.left[chosen], given[0]).tolist(),
            np.append(pairs.right[chosen], given[1]).tolist(),
            strict=True,
        )
    )
    for row in np.flatnonzero(~are_classes & (text > PROPERTY)).tolist():
        a, b = nodes[row]
        if a in first.names and b in second.names:
            fits = [_fit(outlines, first.domains[a], second.domains[b], partners)]
            if first.ranges[a] or second.ranges[b]:
                fits.append(_fit(outlines, first.ranges[a], second.ranges[b], partners))
            score[row] = text[row] - PROPERTY - MISFIT * (1 - sum(fits) / len(fits))
    pairs = to_pairs(pairs.left, pairs.right, text, pairs.structure, np.maximum(score, 0))
    return pairs, pairs.assigned & (score >= ACCEPTED_FROM)


def _fit(outlines: tuple[Outline, Outline], ours: set[int], theirs: set[int], partners: Mapping[int, int]) -> float:
    """How far two domains, or two ranges, are the same classes."""
    if not (ours and theirs):
        return UNSTATED
    translated = {partners.get(each) for each in ours}
    if shared := len(translated & theirs):
        return shared / (len(ours) + len(theirs) - shared)
    above_ours = {partners.get(above) for each in ours for above in outlines[0].lineages[each]}
    above_theirs = {above for each in theirs for above in outlines[1].lineages[each]}
    return RELATED if above_ours & theirs or translated & above_theirs else 0.0
