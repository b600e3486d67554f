"""Other tools that link raw text to a given list of names, and the baseline that knows only popularity."""

import logging
from collections.abc import Sequence

import ahocorasick
import gilda
import gilda.ner
import numpy as np
from gilda.process import normalize

from benchmarks.linking_sets import FoundLink, GivenName
from models.linking.candidates import Candidates, CandidateSources
from models.linking.features import own_features
from models.linking.linker import Scores
from models.linking.names import NameMatch
from tests.support.knowledge_base import MemoryBase

logging.getLogger().setLevel(logging.WARNING)  # importing Gilda lowers it


class MostPopular:
    """A linker that takes the best-known entry of the mention's own name, and NIL if there is none."""

    name = "ranked"
    sources = CandidateSources(
        local_names=False,
        matches=frozenset(
            {NameMatch.TITLE, NameMatch.SHORT_TITLE, NameMatch.ALIAS, NameMatch.REDIRECT, NameMatch.PRIOR}
        ),
        near_matches=False,
    )

    def score(self, candidates: Candidates, passages: Sequence, base: MemoryBase) -> Scores:
        prior = own_features(candidates, passages, base)["prior"]
        return Scores(prior, prior / np.maximum(candidates.total_of_query(prior), 1e-12))


class Dictionary:
    """The longest labels and aliases that pyahocorasick finds as whole words, without case."""

    def __init__(self, names: Sequence[GivenName]) -> None:
        self._automaton = ahocorasick.Automaton()
        for name, iri, _ in reversed(names):
            self._automaton.add_word(name.lower(), (len(name), iri))
        self._automaton.make_automaton()

    def ground(self, mention: str) -> str | None:
        return self._automaton.get(mention.lower(), (0, None))[1]

    def annotate(self, texts: Sequence[str]) -> list[FoundLink]:
        found = []
        for number, text in enumerate(texts):
            hits = [(last + 1 - length, last + 1, iri) for last, (length, iri) in self._automaton.iter(text.lower())]
            taken_to = 0
            for start, end, iri in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
                if start >= taken_to and not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
                    found.append((number, start, end, iri))
                    taken_to = end
        return found


class Gilda:
    """Gilda's grounder and its named entity recogniser, with the base's labels as names and aliases as synonyms."""

    def __init__(self, names: Sequence[GivenName]) -> None:
        terms = [
            gilda.Term(normalize(name), name, "base", iri, name, "name" if is_label else "synonym", "base")
            for name, iri, is_label in names
            if normalize(name).split()
        ]
        self._grounder = gilda.Grounder(terms)
        # Its classifiers would be downloaded, and know only its own biomedical identifiers.
        self._grounder.disambiguate = lambda mention, matches, context: matches

    def ground(self, mention: str) -> str | None:
        matches = self._grounder.ground(mention)
        return matches[0].term.id if matches else None

    def annotate(self, texts: Sequence[str]) -> list[FoundLink]:
        return [
            (number, annotation.start, annotation.end, annotation.matches[0].term.id)
            for number, text in enumerate(texts)
            for annotation in gilda.ner.annotate(text, grounder=self._grounder)
        ]
