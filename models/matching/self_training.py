"""Learning from two graphs themselves what tells a true pair from a near miss.

The clearest pairs stand for true ones. The other candidates of their nodes are *decoys*: they show what the best
candidate of a node with no partner looks like. A classifier of the two learns which fields matter here, and the share
of assigned pairs that score no better than a typical decoy says how many nodes have no partner.
"""

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from models.arrays import Flags, Floats
from models.matching.assignment import assign, best_of_node, margins
from models.matching.comparison import Comparison
from models.matching.propagation import ScoredPairs
from models.matching.weights import Evidence

MIN_EXAMPLES = 15
"""With fewer clear pairs or decoys than this, the first look stands."""
MAX_EXAMPLES = 20_000

# Chosen on the sets of `benchmarks.matching --parts instances`.
ROUNDS = 2
PLAUSIBLE_FROM = 0.5
"""What the first look must give a pair before it may stand for a true one."""
CLEAR_SHARE = 0.8
"""The share of the plausible pairs that do."""
NO_RIVAL = 0.15
"""The rival of a node that has none, on the scale where a typical decoy is 0 and a typical clear pair is 1."""
GAP = 0.55, 0.85
MARGINS = -0.3, 0.47

_CARRIED_OVER = (
    "equal_name",
    "qualified_name",
    "words_misspelt",
    "words_replaced",
    "name_rarity",
    "identifiers_found",
    "qualifier_confirmed",
    "neighbours_names",
    "traits_misfit",
)
"""The evidence of the first look that is weighed again. Clear pairs and decoys do not show what it is worth."""


def second_look(pairs: ScoredPairs, comparison: Comparison, first_probabilities: Floats) -> Evidence | None:
    """Return the evidence for each pair, or None if there are too few examples to learn from."""
    nodes = pairs.nodes
    findings = np.column_stack([comparison.details, pairs.score, pairs.text, pairs.structure])
    is_plausible = (first_probabilities >= PLAUSIBLE_FROM) & ~comparison.is_contradicted
    scores = pairs.score
    for _ in range(ROUNDS):
        is_assigned = assign(nodes, scores)
        margin, _ = margins(nodes, scores, NO_RIVAL)
        is_clear = is_plausible & (margin > 0)
        if CLEAR_SHARE * is_clear.sum() < MIN_EXAMPLES:
            return None
        is_clear &= scores + margin >= np.quantile((scores + margin)[is_clear], 1 - CLEAR_SHARE)
        is_decoy = ~is_assigned & (
            np.isin(nodes.left, nodes.left[is_clear]) | np.isin(nodes.right, nodes.right[is_clear])
        )
        if is_decoy.sum() < MIN_EXAMPLES:
            return None
        scores = np.where(comparison.is_contradicted, -1, _learn_scores(findings, is_clear, is_decoy))

    is_assigned = assign(nodes, scores)
    best_decoys = best_of_node(nodes.left, np.where(is_assigned, NO_RIVAL, scores), NO_RIVAL)[is_clear]
    unpartnered = _share_without_partner(scores[is_assigned], best_decoys)
    smaller, larger = (np.clip(margin, *MARGINS) for margin in margins(nodes, scores, NO_RIVAL))
    clarity = scores + smaller + larger
    return {
        "first_look": logit(np.clip(first_probabilities, 0.01, 0.99)) / 4,
        "learned_score": scores,
        "smaller_margin": smaller,
        "larger_margin": larger,
        "unpartnered": np.full(len(scores), np.sqrt(unpartnered)),
        "clarity_if_unpartnered": unpartnered * clarity,
        "structure": pairs.structure,
        **{name: comparison.summary[name] for name in _CARRIED_OVER},
    }


def _share_without_partner(assigned: Floats, best_decoys: Floats) -> float:
    """The larger of two estimates, from the scores of the assigned pairs."""
    # Half of the nodes with no partner score below the median decoy, and hardly any of the others do.
    like_decoys = 2 * np.mean(assigned < np.median(best_decoys))
    # True pairs thin out gradually below the clear ones, so a crowd beyond a gap is something else.
    low, high = GAP
    beyond_gap = np.mean(assigned < low) - 2 * np.mean((assigned >= low) & (assigned < high))
    return float(np.clip(max(like_decoys, beyond_gap), 0.02, 0.98))


def _learn_scores(findings: Floats, is_clear: Flags, is_decoy: Flags) -> Floats:
    """Score all pairs so that the median decoy has 0 and the median clear pair has 1."""
    rows = np.flatnonzero(is_clear | is_decoy)
    rows = rows[:: 1 + len(rows) // MAX_EXAMPLES]
    log_odds = LogisticRegression(max_iter=300).fit(findings[rows], is_clear[rows]).decision_function(findings)
    low, high = np.median(log_odds[is_decoy]), np.median(log_odds[is_clear])
    scores: Floats = (log_odds - low) / max(high - low, 1e-6)
    return scores
