"""The schema as it is today. A test checks that the migrations in `alembic/versions` lead to it.

Times are seconds since 1970 by the database's clock. A `key` is `models.graph.terms.key_of` a text,
because an IRI can be too long for a unique index.
"""

from workers.db.tables.columns import metadata
from workers.db.tables.graph import (
    changeset_triples,
    changesets,
    contexts,
    conventions,
    descriptions,
    file_parts,
    hosts,
    neighbours,
    sources,
    tombstones,
)
from workers.db.tables.linking import corrections, documents, entries, index_changes, links, lookups, names
from workers.db.tables.models import changes, model_chunks, model_versions, shares, trained
from workers.db.tables.queue import attempts, feed_marks, feeds, jobs, journal, leases, state, tasks, throughput
from workers.db.tables.results import (
    communities,
    decisions,
    digests,
    entities,
    matches,
    omissions,
    samples,
    summaries,
    types,
    used_terms,
)

__all__ = [
    "attempts",
    "changes",
    "changeset_triples",
    "changesets",
    "communities",
    "contexts",
    "conventions",
    "corrections",
    "decisions",
    "descriptions",
    "digests",
    "documents",
    "entities",
    "entries",
    "feed_marks",
    "feeds",
    "file_parts",
    "hosts",
    "index_changes",
    "jobs",
    "journal",
    "leases",
    "links",
    "lookups",
    "matches",
    "metadata",
    "model_chunks",
    "model_versions",
    "names",
    "neighbours",
    "omissions",
    "samples",
    "shares",
    "sources",
    "state",
    "summaries",
    "tasks",
    "throughput",
    "tombstones",
    "trained",
    "types",
    "used_terms",
]
