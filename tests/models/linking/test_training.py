import io

import numpy as np
import pytest

from models.linking import weights
from models.linking.examples import Example
from models.linking.linking import Text, link
from models.linking.training import train
from models.storage import UnreadableModel
from tests.support.graphs import EX

TERMS = """:stroke a skos:Concept ; skos:prefLabel "Stroke"@en . :gout a skos:Concept ; skos:prefLabel "Gout"@en .
:syndrome a skos:Concept ; skos:prefLabel "Syndrome"@en ."""


def links(linker, base, text):
    (found,) = link([Text(text)], base, linker)
    return {text[slice(*link.span)]: link.entry.iri.removeprefix(EX) for link in found if link.entry}


def saved(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_examples_teach_new_names_and_names_to_leave_alone(base_of):
    base = base_of(TERMS)
    text = "A brain attack is no syndrome, nor is gout or a stroke."
    example = Example(text, {(2, 14): [EX + "stroke"], (38, 42): [EX + "gout"], (48, 54): [EX + "stroke"]})
    assert links(weights.shipped(), base, text) == {"syndrome": "syndrome", "gout": "gout", "stroke": "stroke"}
    linker = weights.from_bytes(weights.to_bytes(train([example] * 20, base, weights.shipped())))
    assert links(linker, base, "This syndrome causes brain attacks.") == {"brain attacks": "stroke"}


def test_examples_that_mark_only_some_mentions_do_not_silence_the_others(base_of):
    base = base_of(TERMS)
    example = Example("A brain attack is not gout.", {(2, 14): [EX + "stroke"]})
    assert links(train([example] * 20, base, weights.shipped()), base, "It is gout.") == {"gout": "gout"}


def test_weights_of_the_first_format_are_matched_to_features_by_id():
    rounds = np.tile(np.arange(49.0), (3, 1))
    linker = weights.from_bytes(saved(weights=rounds, place_weights=np.zeros(34)))
    assert [linker.rounds[2][name] for name in ("bias", "alias", "prior", "in_qualifier_behind")] == [0, 8, 16, 48]
    assert linker.rounds[2].keys() == weights.shipped().rounds[2].keys()
    assert linker.rounds[2]["defined"] == weights.shipped().rounds[2]["defined"]
    assert linker.mention_weights == weights.shipped().mention_weights


@pytest.mark.parametrize(
    ("data", "problem"), [(saved(format=99), "newer"), (saved(format=2), "damaged"), (b"x", "damaged")]
)
def test_unreadable_weights_say_why(data, problem):
    with pytest.raises(UnreadableModel, match=problem):
        weights.from_bytes(data)
