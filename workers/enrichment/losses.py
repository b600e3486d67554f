"""Checking that entities which a remote source no longer has are really gone, before their results are removed."""

from collections.abc import Collection, Sequence

from api_client.addresses import host_of
from api_client.entities import Fetched, RemoteSource
from api_client.errors import FetchError, NeverWorks, NotFound, TryLater
from workers.db.database import Database
from workers.graph.shrinking import ADVICE, LEAST_ENTITIES_TO_LOSE_ALL, has_lost_most_entities
from workers.graph.store import fetched
from workers.graph.store.sources import LINKED_DATA

SHRANK = "source_shrank"
"""The cause of a job that failed because its source seems to have lost most of its entities."""
SAMPLE_SIZE = 30
MAX_COUNTED = 100_000


def doubt_losses(
    database: Database, source_id: int, source: RemoteSource, missing: Collection[str]
) -> dict[str, FetchError]:
    """Return an error for each of the `missing` entities whose results should be kept for now.

    One batch sees too little to tell how much a source has lost, so the source is asked for a sample of the rest.
    """
    by_site: dict[str, list[str]] = {}
    for iri in database.read(fetched.described_by, source_id, missing):
        site = "/".join(iri.split("/")[:3]) + "/" if source_id == LINKED_DATA.id else ""
        by_site.setdefault(site, []).append(iri)
    doubts: dict[str, FetchError] = {}
    for site, lost in by_site.items():
        had = database.read(fetched.count_of_source, source_id, site, MAX_COUNTED)
        if had >= LEAST_ENTITIES_TO_LOSE_ALL:
            sample = database.read(fetched.sample_of_source, source_id, site, SAMPLE_SIZE + len(lost))
            others = sorted(set(sample).difference(lost), key=sample.index)[:SAMPLE_SIZE]
            doubts |= _probe(source, lost, others, had, host_of(site) if site else "")
    return doubts


def _probe(
    source: RemoteSource, lost: Sequence[str], others: Sequence[str], had: int, host: str
) -> dict[str, FetchError]:
    # The lost ones are asked for again, and last, in case the source was only empty for a moment.
    answers = source.describe([*others, *lost])
    unsure = TryLater("partial", "the source did not have it, and then gave another answer", host)
    doubts: dict[str, FetchError] = {}
    for iri in lost:
        answer = answers.get(iri)
        if not isinstance(answer, NotFound):
            doubts[iri] = answer if isinstance(answer, TryLater) else unsure
    answered = [answers[iri] for iri in others if isinstance(answers.get(iri), Fetched | NotFound)]
    if others and not answered:
        return dict.fromkeys(lost, unsure) | doubts
    share_lost = sum(isinstance(answer, NotFound) for answer in answered) / max(len(answered), 1)
    if has_lost_most_entities(had, len(lost) - len(doubts) + share_lost * (had - len(lost))):
        message = f"the source has lost most of its entities at once, so {ADVICE}"
        return dict.fromkeys(lost, NeverWorks(SHRANK, message, host)) | doubts
    return doubts
