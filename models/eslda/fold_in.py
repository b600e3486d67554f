"""θ and φ for documents under a model that stays as it is."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, owners_of, positions_in, starts_of
from models.eslda import kernels
from models.eslda.documents import Documents
from models.eslda.model import BETA, FOLD_IN_SWEEPS, Inference, Model, Slots, infer


@dataclass(frozen=True)
class Folded:
    """Documents with their θ and φ."""

    documents: Documents
    theta: Floats
    """For each token, the probability of its predicate in its document."""
    phi: Floats
    """For each token, the probability of its word under its predicate."""

    def on_rows(self, rows: int) -> tuple[Floats, Floats]:
        """θ and φ for each row of the fact table, and 0 where the model leaves a fact out."""
        theta, phi = np.zeros(rows), np.zeros(rows)
        real = self.documents.rows >= 0
        theta[self.documents.rows[real]], phi[self.documents.rows[real]] = self.theta[real], self.phi[real]
        return theta, phi


def fold_in(model: Model, documents: Documents, inference: Inference = "cvb0") -> Folded:
    """Infer θ and φ for documents, each by itself. Their objects and predicates may be new to the model."""
    topics, observed_topics = model.number_topics(documents)
    slot_starts, observed, slot_topics, mass = kernels.private_pairs(
        positions_in(model.words, documents.words),
        observed_topics,
        BETA * documents.priors,
        model.word_starts,
        model.pair_topics,
        model.counts,
        model.support,
    )
    unseen = np.full(len(topics) - len(model.topics), model.unseen_mass)
    topic_mass = np.concatenate([model.topic_mass, unseen])
    slots = Slots(slot_starts[:-1], slot_starts, observed, slot_topics, mass, topic_mass)
    expected = infer(inference, documents, slots, model.alpha, FOLD_IN_SWEEPS[inference], alone=True)
    in_document = kernels.observed_counts(
        documents.starts, slot_starts, slot_topics, expected, observed_topics, len(topics)
    )
    lengths: Ints = np.diff(starts_of(documents.weights)[documents.starts])
    theta = (in_document + model.alpha) / (lengths[owners_of(documents.starts)] + model.alpha * model.topics_in_use)
    own = slot_starts[:-1] + observed
    phi = (mass[own] + expected[own]) / (topic_mass[observed_topics] + in_document)
    return Folded(documents, theta, np.minimum(phi, 1))  # an unseen word is not in the denominator's prior
