"""The paper's ranking: predicates by θ, each with its best object by φ, and then what is left."""

import numpy as np

from models.graph.facts import Facts
from models.summaries.selection import Evidence, Ranking


def rank(facts: Facts, evidence: Evidence) -> Ranking:
    # What the model leaves out comes last: own facts before incoming ones, rare predicates before repeated.
    incoming = facts.where_relation(lambda relation: relation.incoming)
    runs = facts.run_numbers
    by_merit = np.lexsort((-evidence.phi, runs))
    is_repeat = np.ones(len(runs), bool)
    is_repeat[by_merit[facts.run_starts[:-1]]] = False
    scores = np.where(is_repeat, 0.0, evidence.theta)
    tier = facts.entity * 2 + is_repeat
    fallback = (incoming * 2 + facts.is_long_text[facts.value]).astype(np.int64) << 32 | facts.run_sizes
    return Ranking(np.lexsort((fallback, -evidence.phi, -evidence.theta, tier)), scores)


def why(facts: Facts, evidence: Evidence, row: int) -> str:
    theta, phi = evidence.theta[row], evidence.phi[row]
    return f"θ {theta:.3f}, φ {phi:.3f}" if theta else "fills a place that modelled predicates left"
