"""The guard against a source that loses most of what it had at once, which is far more often a fault than an edit."""

from collections.abc import Sequence
from pathlib import Path

from workers.context import Context
from workers.errors import InputError
from workers.graph.store.sources import Source

LEAST_TRIPLES = 20
"""A smaller file may lose any share of its triples short of all."""
LEAST_ENTITIES = 10
"""A remote source with fewer may lose any share of its entities short of all."""
LEAST_ENTITIES_TO_LOSE_ALL = 3
ADVICE = "the earlier results are kept. If that is no mistake, add --allow-shrink"


def has_lost_most_entities(had: int, lost: float) -> bool:
    """Whether a remote source that had so many entities has lost too many to be believed."""
    return (had >= LEAST_ENTITIES and lost > had / 2) or (had >= LEAST_ENTITIES_TO_LOSE_ALL and lost >= had)


def check_files(
    context: Context, origin: Path, whole: Sequence[Source], old: Sequence[Source], new: Sequence[Source]
) -> None:
    """Refuse to put `new` in place of `old` if `whole`, or one of its files, would lose most of its triples."""
    if context.settings.allow_shrink:
        return
    net_loss = _count(old) - _count(new)
    earlier = {source.location: source.triples for source in old}
    for source in new:
        had = earlier.get(source.location, 0)
        has_moved = net_loss < had / 2  # to other files of the same folder
        if _is_most(had, source.triples, is_file=True) and not has_moved:
            raise _refusal(source.location, had, source.triples)
    is_one_file = len(whole) == len(new) == 1
    if _is_most(_count(whole), _count(whole) - net_loss, is_file=is_one_file):
        raise _refusal(str(origin), _count(whole), _count(whole) - net_loss)


def _count(files: Sequence[Source]) -> int:
    return sum(source.triples for source in files)


def _is_most(had: int, has: int, *, is_file: bool) -> bool:
    return (had >= LEAST_TRIPLES and has < had / 2) or (is_file and had > 0 and has == 0)


def _refusal(name: str, had: int, has: int) -> InputError:
    return InputError(f"{name} had {had:,} triples and now has {has:,}, so it was not loaded and {ADVICE}")
