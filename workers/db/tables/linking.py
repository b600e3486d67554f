"""The tables of the index of names, of documents, and of their links."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

from workers.db.tables.columns import equality_index, metadata, primary, required, serial_id

# The nodes that the index has yet to take in.
index_changes = Table("index_changes", metadata, serial_id(), required("key", BigInteger), sqlite_autoincrement=True)

entries = Table(
    "entries",
    metadata,
    primary("key", BigInteger),
    required("search_words", Text().with_variant(Text(collation="C"), "postgresql")),
    required("data", LargeBinary),
    Index("entries_by_title", "search_words"),
)

names = Table(
    "names",
    metadata,
    required("key", BigInteger),
    required("entity", BigInteger),
    required("kind", SmallInteger),
    required("weight", Double),
    # The node that gave the name, or 0 for the user's list of names.
    required("origin", BigInteger),
    Index("names_by_key", "key", "entity", "kind", "weight"),
    Index("names_by_origin", "origin"),
)

# Each is stored under the key of its job.
documents = Table(
    "documents",
    metadata,
    primary("key", BigInteger),
    required("name", Text),
    # UTF-8, because PostgreSQL's text cannot hold U+0000.
    required("text", LargeBinary),
    Column("mentions", Text),
    required("options", Text),
    Column("language", Text),
    # What its links rest on. With null, any change to the index has it linked again.
    Column("lookups_id", BigInteger),
    equality_index("documents_by_name", "name"),
    Index("documents_by_lookups", "lookups_id"),
)

# The names and entries that the linker asked the index for, found or not, while it linked one batch of documents.
lookups = Table(
    "lookups",
    metadata,
    serial_id(),
    required("index_revision", BigInteger),
    required("asked", LargeBinary),
    sqlite_autoincrement=True,
)

links = Table(
    "links",
    metadata,
    primary("document_key", BigInteger),
    primary("start_offset", Integer),
    primary("end_offset", Integer),
    required("mention", Text),
    Column("uri", Text),
    Column("label", Text),
    required("confidence", Double),
    required("type", Text),
    required("method", Text),
    required("candidates", Text),
    equality_index("links_by_uri", "uri"),
)

corrections = Table(
    "corrections",
    metadata,
    primary("document_key", BigInteger),
    primary("start_offset", Integer),
    primary("end_offset", Integer),
    required("mention", Text),
    required("occurrence", Integer),
    Column("uri", Text),
)
