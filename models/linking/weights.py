"""The stored form of a ranked linker: NumPy arrays and JSON, never pickle. Weights are stored by feature id."""

import functools
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from models.forest import Forest
from models.linking.examples import ExampleNames, MarkedName
from models.linking.ranked import RankedLinker, Trees
from models.storage import UnreadableModel

SHIPPED_FILE = Path(__file__).with_name("linker.npz")

FORMAT = 2
"""The format that is written. Format 1 did not record its number, and had its features in a fixed order."""

_FORMAT_1_FEATURES = """bias title short_title abbreviation surname longer_name joined_place spelled_out alias verbatim
title_holds_name longer_title other_title beside_title beside_longer_name part_of_unknown_name prior log_prior
log_popularity_share popularity popularity_behind popularity_unknown in_links in_links_behind has_links has_text
has_coordinates rivals words_in_name lower_case same_type other_type seems_person context_words context_words_behind
context_names context_names_behind links_to links_to_behind linked_from linked_from_behind shares_links
shares_links_behind nearby nearby_behind same_entity same_entity_behind in_qualifier in_qualifier_behind"""
_FOREST_ARRAYS = ("features", "thresholds", "values")


class _Manifest(msgspec.Struct):
    """All of a linker but its trees' arrays."""

    rounds: list[dict[str, float]]
    mention_weights: dict[str, float]
    tree_features: list[str]
    marked: list[MarkedName]
    unmarked: dict[str, int]
    modifiers: list[str] = []
    nil_share: float | None = None


def to_bytes(linker: RankedLinker) -> bytes:
    """Return the stored form of a linker."""
    manifest = _Manifest(
        rounds=list(map(dict, linker.rounds)),
        mention_weights=dict(linker.mention_weights),
        tree_features=list(linker.trees.features) if linker.trees else [],
        marked=linker.examples.marked,
        unmarked=linker.examples.unmarked,
        modifiers=linker.examples.modifiers,
        nil_share=linker.nil_share,
    )
    forest = {name: getattr(linker.trees.forest, name) for name in _FOREST_ARRAYS} if linker.trees else {}
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, format=FORMAT, manifest=np.frombuffer(msgspec.json.encode(manifest), np.uint8), **forest
    )
    return buffer.getvalue()


def from_bytes(data: bytes) -> RankedLinker:
    """Read a user's linker of any format so far. Features that it never saw have their shipped weights."""
    linker, defaults = _read(data), shipped()
    return replace(
        linker,
        rounds=[{**default, **own} for default, own in zip(defaults.rounds, linker.rounds, strict=True)],
        mention_weights={**defaults.mention_weights, **linker.mention_weights},
    )


@functools.cache
def shipped() -> RankedLinker:
    """Return the linker that needs no training. `python -m benchmarks.linking_weights DATA` makes it."""
    return _read(SHIPPED_FILE.read_bytes())


def _read(data: bytes) -> RankedLinker:
    try:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        stored_format = int(arrays.get("format", 1))
        if stored_format > FORMAT:
            raise UnreadableModel(f"the linker has format {stored_format}, which only a newer kgbrief can read")
        if stored_format == 1:
            # Its weights for spotting were never the user's own, but a copy of those that were shipped.
            ids = _FORMAT_1_FEATURES.split()
            rounds = [dict(zip(ids, row, strict=True)) for row in arrays["weights"].tolist()]
            manifest = _Manifest(rounds, mention_weights={}, tree_features=ids, marked=[], unmarked={})
        else:
            manifest = msgspec.json.decode(arrays["manifest"].tobytes(), type=_Manifest)
        forest = Forest(*(arrays[name] for name in _FOREST_ARRAYS)) if "values" in arrays else None
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, msgspec.DecodeError) as error:
        raise UnreadableModel("the linker's weights are damaged") from error
    trees = Trees(forest, manifest.tree_features) if forest else None
    examples = ExampleNames(manifest.marked, manifest.unmarked, manifest.modifiers)
    return RankedLinker(manifest.rounds, manifest.mention_weights, trees, examples, manifest.nil_share)
