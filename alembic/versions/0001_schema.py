"""The tables and the reporting views.

Times are seconds since 1970 by the database's clock; the views turn them into UTC timestamps.
A `key` is `models.graph.terms.key_of` a text, because an IRI can be too long for a unique index.
"""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Sortable = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def required(name: str, kind: object, default: str | None = None) -> sa.Column:
    return sa.Column(name, kind, nullable=False, server_default=default and sa.text(default))


def serial() -> sa.Column:
    return sa.Column("id", Serial, primary_key=True)


def partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def timestamp(column: str) -> str:
    if op.get_bind().dialect.name == "sqlite":
        return f"strftime('%Y-%m-%d %H:%M:%f', {column}, 'unixepoch')"
    return f"to_timestamp({column})"


def upgrade() -> None:
    create_queue()
    create_graph()
    create_models()
    create_results()
    create_linking()
    create_tasks()
    create_views()


def create_queue() -> None:
    state = op.create_table(
        "state",
        required("database_id", sa.Text),
        sa.Column("recipe", sa.Text),
        required("epoch", sa.BigInteger, "0"),
        sa.Column("run_started_at", sa.Double),
        # What the name index was built for, and how often it has changed; null until something is linked.
        sa.Column("index_stamp", sa.Text),
        required("index_version", sa.BigInteger, "0"),
        sa.Column("word_counts", sa.LargeBinary),
    )
    op.bulk_insert(state, [{"database_id": uuid.uuid4().hex}])
    op.create_table(
        "jobs",
        serial(),
        sa.Column("key", sa.BigInteger, nullable=False, unique=True),
        required("kind", sa.Text, "'entity'"),
        required("submitted", sa.Text),
        sa.Column("uri", sa.Text),
        required("state", sa.Text, "'queued'"),
        required("lane", sa.SmallInteger),
        required("refetch", sa.Boolean),
        required("again", sa.Boolean, "false"),
        # Only being recomputed: not an attempt, and no mending of a fetch that failed.
        required("renewal", sa.Boolean, "false"),
        required("attempts", sa.Integer, "0"),
        required("crashes", sa.Integer, "0"),
        # When a queued job became due, when a waiting one will, or when a running one's lease ends.
        sa.Column("due_at", sa.Double),
        sa.Column("holder", sa.Text),
        sa.Column("revision", sa.BigInteger),
        # When a feed says that the entity changed, and when kgbrief heard of it.
        sa.Column("published_at", sa.Double),
        sa.Column("heard_at", sa.Double),
        sa.Column("cause", sa.Text),
        sa.Column("host", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("finished_at", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_uri", "jobs", ["uri"], postgresql_using="hash")
    partial_index("jobs_queued", "jobs", ["lane", "due_at", "id"], "state = 'queued'")
    partial_index("jobs_running", "jobs", ["holder"], "state = 'running'")
    partial_index("jobs_waiting", "jobs", ["due_at"], "state = 'waiting'")
    op.create_table(
        "attempts",
        serial(),
        required("job_id", sa.BigInteger),
        required("ended_at", sa.Double),
        required("outcome", sa.Text),
        sa.Column("cause", sa.Text),
        sa.Column("host", sa.Text),
        sa.Column("error", sa.Text),
    )
    op.create_index("attempts_by_job", "attempts", ["job_id"])
    # A row for each batch, so that rates need no count of the attempts.
    op.create_table(
        "throughput", required("ended_at", sa.Double), required("outcome", sa.Text), required("jobs", sa.Integer)
    )
    op.create_index("throughput_by_time", "throughput", ["ended_at"])
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, primary_key=True),
        required("holder", sa.Text),
        required("ends_at", sa.Double),
    )
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text, primary_key=True),
        required("next_request_at", sa.Double, "0"),
        required("paused_until", sa.Double, "0"),
        required("asked_to_wait", sa.Boolean, "false"),
        required("pauses", sa.Integer, "0"),
        sa.Column("down_since", sa.Double),
        sa.Column("cause", sa.Text),
        sa.Column("error", sa.Text),
    )
    op.create_table(
        "feeds",
        sa.Column("name", sa.Text, primary_key=True),
        required("events", sa.BigInteger, "0"),
        required("read_at", sa.Double),
    )
    op.create_table(
        "feed_marks",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("feed", sa.Text),
        required("name", sa.Text),
        required("value", sa.Text),
    )


def create_graph() -> None:
    op.create_table(
        "sources",
        serial(),
        required("graph", sa.Text),
        required("kind", sa.Text),
        required("location", sa.Text),
        required("visible", sa.Boolean),
        sa.Column("content_hash", sa.Text),
        required("triples", sa.BigInteger, "0"),
        required("predicates", sa.Text, "'[]'"),
        sqlite_autoincrement=True,
    )
    op.create_index("sources_by_location", "sources", ["location"], postgresql_using="hash")
    op.create_table(
        "file_parts",
        serial(),
        required("key", sa.BigInteger),
        sa.Column("plain_key", sa.BigInteger),
        required("source_id", sa.BigInteger),
        required("iri", sa.Text),
        sa.Column("outgoing", sa.LargeBinary),
        sa.Column("incoming", sa.LargeBinary),
    )
    op.create_index("file_parts_by_key", "file_parts", ["key"])
    op.create_index("file_parts_by_source", "file_parts", ["source_id"])
    partial_index("file_parts_by_spelling", "file_parts", ["plain_key"], "plain_key IS NOT NULL")
    op.create_table(
        "descriptions",
        sa.Column("key", sa.BigInteger, primary_key=True),
        sa.Column("source_id", sa.BigInteger, primary_key=True),
        required("iri", sa.Text),
        required("fetched_at", sa.Double),
        required("truncated", sa.Boolean),
        sa.Column("outgoing", sa.LargeBinary),
        sa.Column("incoming", sa.LargeBinary),
    )
    op.create_table(
        "neighbours",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("iri", sa.Text),
        required("fetched_at", sa.Double),
        sa.Column("outgoing", sa.LargeBinary),
    )
    op.create_table(
        "tombstones",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("iri", sa.Text),
        required("forgotten", sa.Boolean),
        required("epoch", sa.BigInteger),
        sa.Column("published_at", sa.Double),
    )
    op.create_index("tombstones_by_epoch", "tombstones", ["epoch"])


def create_models() -> None:
    op.create_table("changes", serial(), required("key", sa.BigInteger), sqlite_autoincrement=True)
    op.create_table(
        "model_versions",
        serial(),
        required("fingerprint", sa.Text),
        required("entities", sa.BigInteger, "0"),
        # The version that was fitted from nothing; shares from before it are void.
        sa.Column("base_id", sa.BigInteger),
        sa.Column("published_at", sa.Double),
        required("made_by", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_chunks",
        sa.Column("version_id", sa.BigInteger, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        required("data", sa.LargeBinary),
    )
    op.create_table(
        "trained",
        sa.Column("step", sa.Text, primary_key=True),
        required("examples", sa.Integer),
        required("weights", sa.LargeBinary),
    )
    op.create_table(
        "shares",
        sa.Column("version_id", sa.BigInteger, primary_key=True),
        sa.Column("key", sa.BigInteger, primary_key=True),
        # Null says that the entity has left the model.
        sa.Column("data", sa.LargeBinary),
    )


def create_results() -> None:
    op.create_table(
        "entities",
        serial(),
        sa.Column("key", sa.BigInteger, nullable=False, unique=True),
        required("uri", sa.Text),
        required("label", sa.Text),
        required("search_words", sa.Text),
        required("source", sa.Text),
        required("fetched_at", sa.Double),
        required("triples", sa.Integer),
        required("truncated", sa.Boolean),
        sa.Column("digest", sa.BigInteger),
        required("method", sa.Text),
        required("model_version", sa.BigInteger),
        # While a result is provisional, how many entities its model had seen.
        sa.Column("provisional", sa.Integer),
    )
    op.create_index("entities_by_uri", "entities", ["uri"], postgresql_using="hash")
    op.create_index("entities_by_age", "entities", ["fetched_at"])
    partial_index("entities_provisional", "entities", ["provisional"], "provisional IS NOT NULL")
    op.create_table(
        "summaries",
        sa.Column("entity_id", sa.BigInteger, primary_key=True),
        sa.Column("rank", sa.Integer, primary_key=True),
        required("predicate", sa.Text),
        required("incoming", sa.Boolean),
        required("value", sa.Text),
        sa.Column("value_key", sa.BigInteger),
        required("predicate_label", sa.Text),
        required("value_label", sa.Text),
        required("score", sa.Double),
    )
    partial_index("summaries_by_value", "summaries", ["value_key"], "value_key IS NOT NULL")
    op.create_table(
        "types",
        sa.Column("entity_id", sa.BigInteger, primary_key=True),
        sa.Column("rank", sa.Integer, primary_key=True),
        required("type", sa.Text),
        required("type_label", sa.Text),
        required("confidence", sa.Double),
        required("origin", sa.Text),
        # Set for an asserted type that the typer doubts.
        sa.Column("belief", sa.Double),
        sa.Column("likelier", sa.Text),
        sqlite_with_rowid=False,
    )


def create_linking() -> None:
    op.create_table("index_changes", serial(), required("key", sa.BigInteger), sqlite_autoincrement=True)
    op.create_table(
        "entries",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("search_words", Sortable),
        required("data", sa.LargeBinary),
    )
    op.create_index("entries_by_title", "entries", ["search_words"])
    op.create_table(
        "names",
        required("key", sa.BigInteger),
        required("entity", sa.BigInteger),
        required("kind", sa.SmallInteger),
        required("weight", sa.Double),
        # The node that gave the name, or 0 for the user's list of names.
        required("origin", sa.BigInteger),
    )
    op.create_index("names_by_key", "names", ["key", "entity", "kind", "weight"])
    op.create_index("names_by_origin", "names", ["origin"])
    op.create_table(
        "documents",
        # That of its job.
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("name", sa.Text),
        # UTF-8, because PostgreSQL's text cannot hold U+0000.
        required("text", sa.LargeBinary),
        sa.Column("mentions", sa.Text),
        required("options", sa.Text),
    )
    op.create_index("documents_by_name", "documents", ["name"], postgresql_using="hash")

    def span() -> list[sa.Column]:
        offsets = (sa.Column(name, sa.Integer, primary_key=True) for name in ("start_offset", "end_offset"))
        return [sa.Column("document_key", sa.BigInteger, primary_key=True), *offsets]

    op.create_table(
        "links",
        *span(),
        required("mention", sa.Text),
        sa.Column("uri", sa.Text),
        sa.Column("label", sa.Text),
        required("confidence", sa.Double),
        required("type", sa.Text),
        required("method", sa.Text),
        required("candidates", sa.Text),
    )
    op.create_index("links_by_uri", "links", ["uri"], postgresql_using="hash")
    op.create_table(
        "corrections",
        *span(),
        required("mention", sa.Text),
        required("occurrence", sa.Integer),
        sa.Column("uri", sa.Text),
    )


def create_tasks() -> None:
    op.create_table(
        "tasks",
        # That of its job.
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        required("name", sa.Text),
        required("request", sa.LargeBinary),
    )
    op.create_index("tasks_by_name", "tasks", ["name"], postgresql_using="hash")
    results = {
        "matches": {"uri": sa.Text, "match": sa.Text, "confidence": sa.Double, "kind": sa.Text, "accepted": sa.Boolean},
        "communities": {"uri": sa.Text, "community": sa.Integer, "name": sa.Text},
        "digests": {"rank": sa.Integer, "position": sa.Integer, "sentence": sa.Text, "document": sa.Text},
    }
    for table, columns in results.items():
        columns = {"task_key": sa.BigInteger, "job_id": sa.BigInteger, **columns, "method": sa.Text}
        op.create_table(table, *(required(name, kind) for name, kind in columns.items()))
        op.create_index(f"{table}_by_task", table, ["task_key"])
        if "uri" in columns:
            op.create_index(f"{table}_by_uri", table, ["uri"], postgresql_using="hash")


def create_views() -> None:
    if op.get_bind().dialect.name == "sqlite":
        listed, rank = "json_each(l.candidates) c", "c.key + 1"
        uri, label, score = (f"json_extract(c.value, '$[{place}]')" for place in range(3))
    else:
        listed, rank = "json_array_elements(l.candidates::json) WITH ORDINALITY c", "c.ordinality"
        uri, label, score = "c.value ->> 0", "c.value ->> 1", "(c.value ->> 2)::float8"
    views = {
        "report_matches": "SELECT job_id AS job, uri, match, confidence, kind, method FROM matches WHERE accepted",
        "report_match_candidates": """
            SELECT job_id AS job, uri, match, confidence, kind, method FROM matches WHERE NOT accepted""",
        "report_communities": "SELECT job_id AS job, uri, community, name, method FROM communities",
        "report_digests": """
            SELECT t.name AS digest, d.rank, d.position, d.sentence, d.document, d.method
            FROM tasks t JOIN digests d ON d.task_key = t.key""",
        "report_links": """
            SELECT d.name AS document, l.start_offset, l.end_offset, l.mention, l.uri, l.label, l.confidence,
                l.type, l.method
            FROM documents d JOIN links l ON l.document_key = d.key""",
        "report_link_candidates": f"""
            SELECT d.name AS document, l.start_offset, l.end_offset, l.mention, {rank} AS rank, {uri} AS uri,
                {label} AS label, {score} AS score
            FROM documents d JOIN links l ON l.document_key = d.key, {listed}""",
        "report_jobs": f"""
            SELECT id, kind, submitted, uri, state, attempts, cause, host, error,
                {timestamp("CASE WHEN state = 'waiting' THEN due_at END")} AS next_attempt_at,
                {timestamp("finished_at")} AS finished_at
            FROM jobs""",
        "report_attempts": f"""
            SELECT a.job_id AS job, j.uri, {timestamp("a.ended_at")} AS ended_at, a.outcome, a.cause,
                a.host, a.error
            FROM attempts a JOIN jobs j ON j.id = a.job_id""",
        "report_entities": f"""
            SELECT uri, label, source, {timestamp("fetched_at")} AS fetched_at, triples, truncated
            FROM entities""",
        "report_summaries": """
            SELECT e.uri, e.label, s.rank,
                CASE WHEN s.incoming THEN '<' || s.value || '> <' || s.predicate || '> <' || e.uri || '> .'
                    WHEN s.value_key IS NULL THEN '<' || e.uri || '> <' || s.predicate || '> ' || s.value || ' .'
                    ELSE '<' || e.uri || '> <' || s.predicate || '> <' || s.value || '> .'
                END AS triple,
                s.predicate, s.incoming, s.value, s.predicate_label, s.value_label, s.score, e.method,
                e.model_version
            FROM entities e JOIN summaries s ON s.entity_id = e.id""",
        "report_doubted_types": """
            SELECT e.uri, e.label, t.type, t.type_label, t.belief AS confidence, t.likelier AS likelier_type
            FROM entities e JOIN types t ON t.entity_id = e.id WHERE t.likelier IS NOT NULL""",
        "report_types": """
            SELECT e.uri, e.label, t.rank, t.type, t.type_label, t.confidence, t.origin
            FROM entities e JOIN types t ON t.entity_id = e.id""",
    }
    for name, query in views.items():
        op.get_bind().exec_driver_sql(f"CREATE VIEW {name} AS {query}")
