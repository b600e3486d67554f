"""The tables of the queue, of feeds, and of the database's own bookkeeping."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
)

from workers.db.tables.columns import equality_index, metadata, partial_index, primary, required, serial_id

state = Table(
    "state",
    metadata,
    required("database_id", Text),
    Column("recipe", Text),
    required("graph_revision", BigInteger, "0"),
    # Of the input of a `run` that is under way, or was interrupted.
    Column("run_checksum", BigInteger),
    # While all entities are being requeued, the id of the last one that was.
    Column("renewed_up_to", BigInteger),
    # What the index of names was built for; null until something is linked.
    Column("index_stamp", Text),
    required("index_revision", BigInteger, "0"),
    # The revision of the index whose changes have been passed on to the documents.
    required("relinked_revision", BigInteger, "0"),
    # How many entries have changed since all documents were last linked.
    required("index_drift", BigInteger, "0"),
    Column("word_counts", LargeBinary),
)

journal = Table(
    "journal",
    metadata,
    primary("name", Text),
    primary("revision", BigInteger),
    # A packed list. Null says that anything may have changed.
    Column("changed", LargeBinary),
    required("made_at", Double),
    Index("journal_by_time", "made_at"),
)

jobs = Table(
    "jobs",
    metadata,
    serial_id(),
    Column("key", BigInteger, nullable=False, unique=True),
    required("kind", Text, "'entity'"),
    required("submitted", Text),
    # The entity that `submitted` stands for.
    Column("uri", Text),
    required("state", Text, "'queued'"),
    required("priority", SmallInteger),
    # From when it may run.
    required("due_at", Double),
    Column("lease_owner", Text),
    Column("lease_ends_at", Double),
    # The most jobs that it may run with, after a batch that held it crashed or raised an error.
    Column("batch_limit", Integer),
    # It was asked for again while it ran.
    required("rerun", Boolean, "false"),
    # It only brings a stored result up to date. That is no attempt, and does not mend a fetch that failed.
    required("renewal", Boolean, "false"),
    required("refetch", Boolean),
    # Somebody named this entity, and did not just ask for all that a file describes.
    required("by_name", Boolean, "false"),
    required("allow_shrink", Boolean, "false"),
    # The revision that a feed announced, when it was published, and when kgbrief heard of it.
    Column("revision", BigInteger),
    Column("published_at", Double),
    Column("heard_at", Double),
    required("attempts", Integer, "0"),
    required("crashes", Integer, "0"),
    Column("cause", Text),
    Column("host", Text),
    Column("error", Text),
    Column("finished_at", Double),
    CheckConstraint(
        "state IN ('queued', 'running', 'held', 'waiting', 'done', 'not_found', 'failed')", name="jobs_state_is_known"
    ),
    CheckConstraint("priority BETWEEN 1 AND 3", name="jobs_priority_is_known"),
    CheckConstraint(
        "(state = 'running') = (lease_owner IS NOT NULL) AND (state = 'running') = (lease_ends_at IS NOT NULL)",
        name="jobs_leased_while_running",
    ),
    CheckConstraint(
        "(state = 'done' OR state = 'not_found' OR state = 'failed') = (finished_at IS NOT NULL)",
        name="jobs_finished_at_the_end",
    ),
    CheckConstraint("state = 'running' OR NOT rerun", name="jobs_rerun_while_running"),
    CheckConstraint("(kind = 'entity') = (uri IS NOT NULL)", name="jobs_uri_for_entities"),
    equality_index("jobs_by_uri", "uri"),
    partial_index("jobs_queued", "priority", "due_at", "id", where="state = 'queued'"),
    partial_index("jobs_running", "lease_owner", where="state = 'running'"),
    partial_index("jobs_held", "due_at", where="state = 'held'"),
    partial_index("jobs_waiting", "due_at", where="state = 'waiting'"),
    partial_index("jobs_not_found", "finished_at", where="state = 'not_found'"),
    partial_index("jobs_failed", "cause", where="state = 'failed'"),
    sqlite_autoincrement=True,
)

attempts = Table(
    "attempts",
    metadata,
    serial_id(),
    required("job_id", BigInteger),
    required("ended_at", Double),
    required("outcome", Text),
    Column("cause", Text),
    Column("host", Text),
    Column("error", Text),
    Index("attempts_by_job", "job_id"),
)

# A row for each batch, so that rates need no count of the attempts.
throughput = Table(
    "throughput",
    metadata,
    required("ended_at", Double),
    required("outcome", Text),
    required("jobs", Integer),
    Index("throughput_by_time", "ended_at"),
)

# The stored requests of jobs such as `match` and `digest`, under the key of their job.
tasks = Table(
    "tasks",
    metadata,
    primary("key", BigInteger),
    required("kind", Text, "''"),
    required("name", Text),
    required("request", LargeBinary),
    # The entity that it is about, if there is one.
    Column("subject_key", BigInteger),
    # While a feed is followed, it is not renewed before this time.
    required("rests_until", Double, "0"),
    equality_index("tasks_by_name", "name"),
    Index("tasks_by_subject", "kind", "subject_key"),
)

leases = Table("leases", metadata, primary("name", Text), required("owner", Text), required("ends_at", Double))

feeds = Table(
    "feeds", metadata, primary("name", Text), required("events", BigInteger, "0"), required("read_at", Double)
)

feed_marks = Table(
    "feed_marks",
    metadata,
    primary("key", BigInteger),
    required("feed", Text),
    required("name", Text),
    required("value", Text),
)
