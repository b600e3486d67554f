"""Jobs with plain states and constraints, and the tables that tell which results a change outdates."""

import json
from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
JOB_CHECKS = {
    "jobs_state_is_known": "state IN ('queued', 'running', 'held', 'waiting', 'done', 'not_found', 'failed')",
    "jobs_priority_is_known": "priority BETWEEN 1 AND 3",
    "jobs_leased_while_running": (
        "(state = 'running') = (lease_owner IS NOT NULL) AND (state = 'running') = (lease_ends_at IS NOT NULL)"
    ),
    "jobs_finished_at_the_end": (
        "(state = 'done' OR state = 'not_found' OR state = 'failed') = (finished_at IS NOT NULL)"
    ),
    "jobs_rerun_while_running": "state = 'running' OR NOT rerun",
    "jobs_uri_for_entities": "(kind = 'entity') = (uri IS NOT NULL)",
}


def upgrade() -> None:
    upgrade_state()
    upgrade_graph()
    upgrade_results()
    upgrade_jobs()
    upgrade_tasks()
    upgrade_linking()


def required(name: str, kind: object, default: str | None = None) -> sa.Column:
    return sa.Column(name, kind, nullable=False, server_default=default and sa.text(default))


def primary(name: str, kind: object) -> sa.Column:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def run(sql: str, *rows: dict) -> sa.CursorResult:
    return op.get_bind().execute(sa.text(sql), list(rows) or None)


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def key_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def upgrade_state() -> None:
    run("ALTER TABLE state RENAME COLUMN epoch TO graph_revision")
    run("ALTER TABLE state RENAME COLUMN index_version TO index_revision")
    run("ALTER TABLE state DROP COLUMN run_started_at")
    op.add_column("state", sa.Column("run_checksum", sa.BigInteger))
    op.add_column("state", sa.Column("renewed_up_to", sa.BigInteger))
    op.add_column("state", required("relinked_revision", sa.BigInteger, "0"))
    op.add_column("state", required("index_drift", sa.BigInteger, "0"))
    op.create_table(
        "journal",
        primary("name", sa.Text),
        primary("revision", sa.BigInteger),
        sa.Column("changed", sa.LargeBinary),
        required("made_at", sa.Double),
    )
    op.create_index("journal_by_time", "journal", ["made_at"])
    run("ALTER TABLE leases RENAME COLUMN holder TO owner")


def upgrade_graph() -> None:
    run("ALTER TABLE sources DROP COLUMN predicates")
    op.add_column("sources", sa.Column("origin", sa.Text))
    op.add_column("sources", sa.Column("signature", sa.Text))
    op.add_column("sources", required("checked_at", sa.Double, "0"))
    op.add_column("sources", required("encoding", sa.Text, "'utf-8'"))
    op.create_table(
        "contexts", primary("key", sa.BigInteger), required("url", sa.Text), required("document", sa.LargeBinary)
    )
    run("UPDATE sources SET origin = location WHERE kind = 'file'")
    # When a file was loaded is not known. The nearest that is, is when it was last read from.
    now = "(julianday('now') - 2440587.5) * 86400" if is_sqlite() else "extract(epoch FROM now())"
    run(f"UPDATE sources SET checked_at = COALESCE((SELECT max(fetched_at) FROM entities), {now})")
    for (folder,) in run("SELECT name FROM feeds").all():
        run(
            """UPDATE sources SET origin = :folder
            WHERE graph = 'source' AND kind = 'file' AND substr(location, 1, length(:inside)) = :inside""",
            {"folder": folder, "inside": folder + "/"},
        )
    op.add_column("file_parts", required("removes", sa.Boolean, "false"))
    op.drop_index("tombstones_by_epoch", "tombstones")
    run("ALTER TABLE tombstones DROP COLUMN epoch")
    op.create_table(
        "changesets",
        sa.Column("id", Serial, primary_key=True),
        required("source_id", sa.BigInteger),
        sa.Column("name", sa.Text),
        required("position", sa.Text),
        required("adds", sa.Boolean),
        required("triples", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("changesets_by_name", "changesets", ["source_id", "name"])
    op.create_table(
        "changeset_triples",
        primary("key", sa.BigInteger),
        primary("changeset_id", sa.BigInteger),
        sqlite_with_rowid=False,
    )


def upgrade_results() -> None:
    run("ALTER TABLE entities RENAME COLUMN digest TO checksum")
    op.add_column("entities", required("by_name", sa.Boolean, "false"))
    # An entity that no file describes can only have come by its name.
    run(
        """UPDATE entities SET by_name = true
        WHERE NOT EXISTS (SELECT 1 FROM file_parts p WHERE p.key = entities.key AND p.outgoing IS NOT NULL)"""
    )
    op.create_table("omissions", primary("node_key", sa.BigInteger), primary("entity_key", sa.BigInteger))
    used_terms = op.create_table("used_terms", primary("key", sa.BigInteger))
    terms = run("SELECT predicate FROM summaries UNION SELECT type FROM types").scalars()
    # Wikibase keeps a predicate's label on the property's entity.
    keys = {key_of(term.replace("/prop/direct/P", "/entity/P")) for term in terms}
    op.bulk_insert(used_terms, [{"key": key} for key in sorted(keys)])


def upgrade_jobs() -> None:
    for index in ("jobs_queued", "jobs_running", "jobs_waiting"):
        op.drop_index(index, "jobs")
    for old, new in (("lane", "priority"), ("holder", "lease_owner"), ("again", "rerun")):
        run(f"ALTER TABLE jobs RENAME COLUMN {old} TO {new}")
    op.add_column("jobs", sa.Column("lease_ends_at", sa.Double))
    op.add_column("jobs", sa.Column("batch_limit", sa.Integer))
    op.add_column("jobs", required("by_name", sa.Boolean, "false"))
    op.add_column("jobs", required("allow_shrink", sa.Boolean, "false"))
    # Lane 0 was for jobs that ran alone after a crash, and lane 4 for those that waited for a model.
    run(
        """UPDATE jobs SET
            state = CASE WHEN state = 'queued' AND priority = 4 THEN 'held' ELSE state END,
            priority = CASE WHEN priority IN (0, 4) THEN 2 ELSE priority END,
            batch_limit = CASE WHEN priority = 0 AND finished_at IS NULL THEN 1 END,
            lease_owner = CASE WHEN state = 'running' THEN lease_owner END,
            lease_ends_at = CASE WHEN state = 'running' THEN due_at END,
            due_at = COALESCE(due_at, finished_at, 0),
            rerun = rerun AND state = 'running',
            by_name = kind = 'entity' AND (submitted <> uri
                OR NOT EXISTS (SELECT 1 FROM entities e WHERE e.uri = jobs.uri AND NOT e.by_name))"""
    )
    constrain_jobs()
    for state, columns in (
        ("queued", ["priority", "due_at", "id"]),
        ("running", ["lease_owner"]),
        ("held", ["due_at"]),
        ("waiting", ["due_at"]),
        ("not_found", ["finished_at"]),
        ("failed", ["cause"]),
    ):
        where = sa.text(f"state = '{state}'")
        op.create_index(f"jobs_{state}", "jobs", columns, sqlite_where=where, postgresql_where=where)
    replace_jobs_view()


def constrain_jobs() -> None:
    # SQLite copies the table to do this. That would forget the ids of jobs that have been pruned,
    # and would trip over the views on it, the user's own included.
    last_id = None
    if is_sqlite():
        last_id = run("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'").scalar()
        run("PRAGMA legacy_alter_table = ON")
    with op.batch_alter_table("jobs", table_kwargs={"sqlite_autoincrement": True}) as jobs:
        jobs.alter_column("due_at", existing_type=sa.Double, nullable=False)
        for name, condition in JOB_CHECKS.items():
            jobs.create_check_constraint(name, condition)
    if is_sqlite():
        run("PRAGMA legacy_alter_table = OFF")
    if last_id:
        run("DELETE FROM sqlite_sequence WHERE name = 'jobs'")
        run("INSERT INTO sqlite_sequence VALUES ('jobs', :id)", {"id": last_id})


def replace_jobs_view() -> None:
    def timestamp(column: str) -> str:
        return f"strftime('%Y-%m-%d %H:%M:%f', {column}, 'unixepoch')" if is_sqlite() else f"to_timestamp({column})"

    if is_sqlite():
        run("DROP VIEW report_jobs")
    # On PostgreSQL, replacing keeps the grants on it and the user's views that rest on it.
    create = "CREATE VIEW" if is_sqlite() else "CREATE OR REPLACE VIEW"
    op.get_bind().exec_driver_sql(
        f"""{create} report_jobs AS
        SELECT id, kind, submitted, uri, CASE WHEN state = 'held' THEN 'queued' ELSE state END AS state,
            attempts, cause, host, error,
            {timestamp("CASE WHEN state = 'waiting' THEN due_at END")} AS next_attempt_at,
            {timestamp("finished_at")} AS finished_at
        FROM jobs"""
    )


def upgrade_tasks() -> None:
    op.add_column("tasks", required("kind", sa.Text, "''"))
    op.add_column("tasks", sa.Column("subject_key", sa.BigInteger))
    op.add_column("tasks", required("rests_until", sa.Double, "0"))
    for key, name in run("SELECT key, name FROM tasks").all():
        kind = next(kind for kind in ("match", "align", "digest", "communities") if key_of(f"{kind} {name}") == key)
        entity = json.loads(run("SELECT request FROM tasks WHERE key = :key", {"key": key}).scalar()).get("entity")
        run(
            "UPDATE tasks SET kind = :kind, subject_key = :subject WHERE key = :key",
            {"key": key, "kind": kind, "subject": entity and key_of(entity)},
        )
    op.create_index("tasks_by_subject", "tasks", ["kind", "subject_key"])


def upgrade_linking() -> None:
    op.add_column("documents", sa.Column("language", sa.Text))
    op.add_column("documents", sa.Column("lookups_id", sa.BigInteger))
    op.create_index("documents_by_lookups", "documents", ["lookups_id"])
    op.create_table(
        "lookups",
        sa.Column("id", Serial, primary_key=True),
        required("index_revision", sa.BigInteger),
        required("asked", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
