"""`released/` has weights that version 0.1.0 trained on its graph, and the scores that they gave there."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from models.graph.frequencies import count_frequencies
from models.storage import UnreadableModel
from models.summaries import weights
from models.summaries.features import extract
from models.summaries.summarizer import Evidence
from models.summaries.values import describe_values
from tests.support.graphs import graph_of

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def table():
    graph = graph_of((RELEASED / "graph.ttl").read_text())
    facts = graph.facts(sorted(graph.entities()))
    rows = np.arange(len(facts.value))
    return facts, extract(facts, Evidence(rows % 7 / 7, rows % 5 / 5, count_frequencies(facts), describe_values(facts)))


def test_released_weights_give_the_scores_that_they_gave(table):
    expected = json.loads((RELEASED / "scores.json").read_text())
    released = weights.from_bytes((RELEASED / "ranker.npz").read_bytes())
    for ranker in (released, weights.from_bytes(weights.to_bytes(released))):
        assert ranker.general(*table) == pytest.approx(expected["general"], abs=1e-5)
        assert ranker.score(*table) == pytest.approx(expected["blended"], abs=1e-5)


def test_weights_are_matched_to_features_by_id(table):
    facts, features = table
    reordered = replace(
        features, columns=dict(reversed(features.columns.items())), general=dict(reversed(features.general.items()))
    )
    assert weights.shipped().score(facts, reordered).tolist() == weights.shipped().score(facts, features).tolist()


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 99}, "format 99"), ({"general_ids": ["charm"]}, "newer kgbrief: charm")]
)
def test_weights_from_a_newer_version_are_refused(change, message):
    buffer = io.BytesIO()
    np.savez(buffer, **dict(np.load(io.BytesIO(weights.to_bytes(weights.shipped())))) | change)
    with pytest.raises(UnreadableModel, match=message):
        weights.from_bytes(buffer.getvalue())


def test_damaged_weights_are_refused():
    with pytest.raises(UnreadableModel, match="damaged"):
        weights.from_bytes(weights.to_bytes(weights.shipped())[:500])
