"""The tables of results about entities, whole graphs and texts."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from workers.db.tables.columns import equality_index, metadata, partial_index, primary, required, serial_id

entities = Table(
    "entities",
    metadata,
    serial_id(),
    Column("key", BigInteger, nullable=False, unique=True),
    required("uri", Text),
    required("label", Text),
    required("search_words", Text),
    required("source", Text),
    required("fetched_at", Double),
    required("triples", Integer),
    required("truncated", Boolean),
    # Of all that the result rests on, besides the model. Null has it worked out again.
    Column("checksum", BigInteger),
    required("method", Text),
    required("model_version", BigInteger),
    # While a result is provisional, how many entities its model had seen.
    Column("provisional", Integer),
    # As in `jobs`, whose rows are pruned.
    required("by_name", Boolean, "false"),
    Column("description", Text),
    equality_index("entities_by_uri", "uri"),
    Index("entities_by_age", "fetched_at"),
    partial_index("entities_provisional", "provisional", where="provisional IS NOT NULL"),
)

summaries = Table(
    "summaries",
    metadata,
    primary("entity_id", BigInteger),
    primary("rank", Integer),
    required("predicate", Text),
    required("incoming", Boolean),
    required("value", Text),
    Column("value_key", BigInteger),
    required("predicate_label", Text),
    required("value_label", Text),
    required("score", Double),
    Column("other_values", Integer),
    # Both are null for a fact that is one plain triple, which the view puts together.
    Column("triple", Text),
    Column("path", Text),
    partial_index("summaries_by_value", "value_key", where="value_key IS NOT NULL"),
)

IS_PREDICTED = "origin = 'predicted' OR origin = 'linked'"
"""A query must repeat this word for word to use the index of predicted types."""

types = Table(
    "types",
    metadata,
    primary("entity_id", BigInteger),
    primary("rank", Integer),
    required("type", Text),
    required("type_label", Text),
    required("confidence", Double),
    required("origin", Text),
    # For an asserted type that the typer doubts: its probability, and the class that the evidence points to.
    Column("belief", Double),
    Column("likelier", Text),
    partial_index("types_predicted", "confidence", "entity_id", "rank", where=IS_PREDICTED),
    partial_index("types_doubted", "belief", "entity_id", "rank", where="likelier IS NOT NULL"),
    sqlite_with_rowid=False,
)

# The classes and predicates that results have used. Only a change to one of these is worth a scan of all results.
used_terms = Table("used_terms", metadata, primary("key", BigInteger))

# The deleted or forgotten nodes that an entity's result leaves out, and would show again if they came back.
omissions = Table("omissions", metadata, primary("node_key", BigInteger), primary("entity_key", BigInteger))

matches = Table(
    "matches",
    metadata,
    required("task_key", BigInteger),
    required("job_id", BigInteger),
    required("uri", Text),
    required("match", Text),
    required("confidence", Double),
    required("kind", Text),
    required("accepted", Boolean),
    required("method", Text),
    # Null in the pairs that version 0.1.0 found.
    Column("label", Text),
    Column("match_label", Text),
    Index("matches_by_task", "task_key"),
    equality_index("matches_by_uri", "uri"),
)

# What users have said of a match or a type. `other` is the partner or the class.
decisions = Table(
    "decisions",
    metadata,
    primary("key", BigInteger),
    required("kind", Text),
    required("uri", Text),
    required("other", Text),
    required("accepted", Boolean),
    equality_index("decisions_by_uri", "uri"),
    equality_index("decisions_by_other", "other"),
)

# The predictions that were drawn at random from a queue of `workers.curation`, to measure its precision.
samples = Table(
    "samples",
    metadata,
    primary("queue", Text),
    primary("position", Integer),
    required("uri", Text),
    required("other", Text),
)

communities = Table(
    "communities",
    metadata,
    required("task_key", BigInteger),
    required("job_id", BigInteger),
    required("uri", Text),
    required("community", Integer),
    required("name", Text),
    required("method", Text),
    Index("communities_by_task", "task_key"),
    equality_index("communities_by_uri", "uri"),
)

digests = Table(
    "digests",
    metadata,
    required("task_key", BigInteger),
    required("job_id", BigInteger),
    required("rank", Integer),
    required("position", Integer),
    required("sentence", Text),
    required("document", Text),
    required("method", Text),
    Index("digests_by_task", "task_key"),
)
