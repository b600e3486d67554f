"""The stored form of a ranker, for the shipped weights and for those that users train."""

import functools
import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from models.forest import Forest
from models.storage import UnreadableModel
from models.summaries.features import EXPLANATIONS
from models.summaries.ranker import Blend, Ranker

SHIPPED_FILE = Path(__file__).with_name("ranker.npz")
FORMAT = 2
"""The format that is written. Format 1 recorded neither its number nor the ids of its features."""
SHIPPED_EXAMPLES = 5
"""In a blend, the shipped ranker counts as much as this many of the user's entities."""

_PREDICATE_1 = "incoming predicate_words technical is_label is_alias is_abstract is_type is_category"
_KINDS_1 = "kind_named kind_opaque kind_page kind_image kind_date kind_year kind_number kind_code kind_text"
_FORMAT_1_IDS = {
    "general_ids": f"{_PREDICATE_1} {_KINDS_1} own_namespace relative_categories theta value_count categories mentions",
    "forest_ids": f"{_PREDICATE_1} predicate_share relative_predicate_share value_count place_by_popularity "
    f"place_by_spelling fact_count predicate_count {_KINDS_1} characters place_by_length own_namespace value_share "
    "categories relative_categories mentions name_overlap theta phi identity",
}


def to_bytes(ranker: Ranker) -> bytes:
    """Serialize a ranker as a NumPy archive."""
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        format=FORMAT,
        general_ids=ranker.general_ids,
        general_weights=ranker.general_weights,
        keys=ranker.keys,
        weights=ranker.weights,
        forest_ids=ranker.forest_ids,
        features=ranker.forest.features,
        thresholds=ranker.forest.thresholds,
        values=ranker.forest.values,
    )
    return buffer.getvalue()


def from_bytes(data: bytes) -> Ranker:
    """Read a ranker of this or an earlier format. Raises `UnreadableModel` for any other."""
    try:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        stored_format = int(arrays.get("format", 1))
        if stored_format > FORMAT:
            raise UnreadableModel(f"the summarizer's weights have format {stored_format}, which needs a newer kgbrief")
        if stored_format == 1:
            arrays |= {name: np.array(ids.split()) for name, ids in _FORMAT_1_IDS.items()}
        ranker = Ranker(
            general_ids=arrays["general_ids"].tolist(),
            general_weights=arrays["general_weights"],
            keys=arrays["keys"],
            weights=arrays["weights"],
            forest_ids=arrays["forest_ids"].tolist(),
            forest=Forest(arrays["features"], arrays["thresholds"], arrays["values"]),
        )
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableModel("the summarizer's weights are damaged") from error
    if unknown := sorted({*ranker.general_ids, *ranker.forest_ids} - EXPLANATIONS.keys()):
        raise UnreadableModel(f"the summarizer's weights need features of a newer kgbrief: {', '.join(unknown)}")
    return ranker


@functools.cache
def shipped() -> Ranker:
    """The ranker that comes with kgbrief, fitted to ESBM 1.2."""
    return from_bytes(SHIPPED_FILE.read_bytes())


def blend_with(own: Ranker, examples: int) -> Blend:
    """Blend a user's ranker with the shipped one. It counts for more the more entities it learned from."""
    share = examples / (examples + SHIPPED_EXAMPLES)
    return [(share, own), (1 - share, shipped())]
