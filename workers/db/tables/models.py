"""The tables of learned models."""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from workers.db.tables.columns import metadata, primary, required, serial_id

# The nodes that the next model version must take in.
changes = Table("changes", metadata, serial_id(), required("key", BigInteger), sqlite_autoincrement=True)

model_versions = Table(
    "model_versions",
    metadata,
    serial_id(),
    required("fingerprint", Text),
    required("entities", BigInteger, "0"),
    # The last version that was fitted from nothing. Shares from before it are void.
    Column("base_id", BigInteger),
    Column("published_at", Double),
    required("made_by", Text),
    sqlite_autoincrement=True,
)

model_chunks = Table(
    "model_chunks",
    metadata,
    primary("version_id", BigInteger),
    primary("name", Text),
    primary("position", Integer),
    required("data", LargeBinary),
)

# What each entity adds to ES-LDA's counts, so that it can be taken out again. Null says that it has left.
shares = Table(
    "shares", metadata, primary("version_id", BigInteger), primary("key", BigInteger), Column("data", LargeBinary)
)

# Weights that were fitted to the user's own examples.
trained = Table(
    "trained", metadata, primary("step", Text), required("examples", Integer), required("weights", LargeBinary)
)
