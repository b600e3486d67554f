"""The tables of the stored graphs. `outgoing` and `incoming` hold packed triples: see `workers.db.packing`."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from workers.db.tables.columns import equality_index, metadata, partial_index, primary, required, serial_id

# One row for each load of a file, each endpoint, and each followed folder's changesets.
sources = Table(
    "sources",
    metadata,
    serial_id(),
    required("graph", Text),
    required("kind", Text),
    required("location", Text),
    # The file, link or folder that the user named. `location` is the file that this led to.
    Column("origin", Text),
    required("visible", Boolean),
    Column("content_hash", Text),
    # The file's size and times, which tell without reading it that it has not changed.
    Column("signature", Text),
    # When the file was last seen to hold these triples.
    required("checked_at", Double, "0"),
    required("triples", BigInteger, "0"),
    required("encoding", Text, "'utf-8'"),
    equality_index("sources_by_location", "location"),
    sqlite_autoincrement=True,
)

# Remote JSON-LD contexts, each fetched once or given by the user.
contexts = Table(
    "contexts", metadata, primary("key", BigInteger), required("url", Text), required("document", LargeBinary)
)

# A file is read a chunk at a time, and each chunk gives one part for each node in it.
file_parts = Table(
    "file_parts",
    metadata,
    serial_id(),
    required("key", BigInteger),
    # The key of the IRI without its percent-encoding, if it has any.
    Column("plain_key", BigInteger),
    required("source_id", BigInteger),
    required("iri", Text),
    Column("outgoing", LargeBinary),
    Column("incoming", LargeBinary),
    # These triples were removed by changesets, and are subtracted from the other parts when they are read.
    required("removes", Boolean, "false"),
    Index("file_parts_by_key", "key"),
    Index("file_parts_by_source", "source_id"),
    partial_index("file_parts_by_spelling", "plain_key", where="plain_key IS NOT NULL"),
)

changesets = Table(
    "changesets",
    metadata,
    serial_id(),
    required("source_id", BigInteger),
    # Its file within the folder; null once that has been deleted.
    Column("name", Text),
    # A text that sorts as the changesets' numbers do.
    required("position", Text),
    required("adds", Boolean),
    required("triples", LargeBinary),
    Index("changesets_by_name", "source_id", "name"),
    sqlite_autoincrement=True,
)

# Which changesets mention a triple.
changeset_triples = Table(
    "changeset_triples",
    metadata,
    primary("key", BigInteger),
    primary("changeset_id", BigInteger),
    sqlite_with_rowid=False,
)

# What each remote source said of an entity.
descriptions = Table(
    "descriptions",
    metadata,
    primary("key", BigInteger),
    primary("source_id", BigInteger),
    required("iri", Text),
    required("fetched_at", Double),
    required("truncated", Boolean),
    Column("outgoing", LargeBinary),
    Column("incoming", LargeBinary),
    # The triples of the nodes around it that are, or may turn out to be, helpers.
    Column("helpers", LargeBinary),
)

# What was discovered of the source and the reference graph.
conventions = Table(
    "conventions",
    metadata,
    primary("graph", Text),
    # How many nodes all edits so far have changed.
    required("edits", BigInteger, "0"),
    # The last survey: its result as JSON, the settings and the count of edits that it saw, and how much it looked at.
    Column("found", Text),
    Column("settings", Text),
    required("edits_seen", BigInteger, "0"),
    required("sample_size", Integer, "0"),
)

# The labels, types and categories that the remote sources gave for a neighbour.
neighbours = Table(
    "neighbours",
    metadata,
    primary("key", BigInteger),
    required("iri", Text),
    required("fetched_at", Double),
    Column("outgoing", LargeBinary),
    Column("language", Text),  # what its labels were fetched for, or null if it has them all
)

tombstones = Table(
    "tombstones",
    metadata,
    primary("key", BigInteger),
    required("iri", Text),
    # The operator had it forgotten. Otherwise its source deleted it.
    required("forgotten", Boolean),
    Column("published_at", Double),
)

hosts = Table(
    "hosts",
    metadata,
    primary("host", Text),
    required("next_request_at", Double, "0"),
    required("paused_until", Double, "0"),
    required("asked_to_wait", Boolean, "false"),
    required("pauses", Integer, "0"),
    Column("down_since", Double),
    Column("cause", Text),
    Column("error", Text),
)
