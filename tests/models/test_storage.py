from dataclasses import dataclass, field

import numpy as np
import pytest

from models import storage


@dataclass
class Weights:
    values: np.ndarray = field(default_factory=lambda: np.zeros(0))


@dataclass
class Old:
    weights: Weights = field(default_factory=Weights)


@dataclass
class New:
    coefficients: Weights = field(default_factory=Weights)
    bias: float = 0.5


def in_format_one(model):
    return {name: data for name, data in storage.encode(model) if name != "format.json"}


def test_a_renamed_field_is_an_error_and_not_an_empty_model():
    with pytest.raises(storage.UnreadableModel, match=r"coefficients\.values is missing"):
        storage.decode(New(), in_format_one(Old(Weights(np.arange(3)))))


def test_listed_changes_are_read_from_an_earlier_format(monkeypatch):
    monkeypatch.setitem(storage.RENAMED_IN, "coefficients", (2, "weights"))
    monkeypatch.setitem(storage.ADDED_IN, "bias", 2)
    upgraded = storage.decode(New(), in_format_one(Old(Weights(np.arange(3)))))
    assert (upgraded.coefficients.values.tolist(), upgraded.bias) == ([0, 1, 2], 0.5)
    assert storage.decode(New(), dict(storage.encode(New(bias=2.0)))).bias == 2.0


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", storage.FORMAT + 1)
        parts = dict(storage.encode(Old()))
    with pytest.raises(storage.UnreadableModel, match="newer kgbrief"):
        storage.decode(Old(), parts)
