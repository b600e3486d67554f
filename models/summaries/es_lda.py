"""The ranking of Pouriyeh et al. 2017: predicates by θ, each with its best object by φ, and then what is left."""

import numpy as np

from models.arrays import ranks_in_runs
from models.graph.facts import Facts
from models.summaries.summarizer import Evidence, Ranking, Summarizer


class EsLda:
    """The `es-lda` summarizer."""

    def rank(self, facts: Facts, evidence: Evidence) -> Ranking:
        is_repeat = ranks_in_runs(facts.run_starts, -evidence.phi) > 0
        is_incoming = facts.where_relation(lambda relation: relation.incoming)
        # What the model leaves out comes last: own facts before incoming ones, rare predicates before repeated.
        fallback = (is_incoming, facts.is_long_text[facts.value], facts.run_sizes)
        criteria = (facts.entity, is_repeat, -evidence.theta, -evidence.phi, *fallback)
        return Ranking(np.lexsort(criteria[::-1]), np.where(is_repeat, 0.0, evidence.theta))

    def why(self, facts: Facts, evidence: Evidence, row: int) -> str:
        theta, phi = evidence.theta[row], evidence.phi[row]
        return f"θ {theta:.3f}, φ {phi:.3f}" if theta else "fills a place that modelled predicates left"


SUMMARIZER: Summarizer = EsLda()
