"""Records: each graph's conventions, fetched helper nodes, and cards with descriptions and paths."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "conventions",
        sa.Column("graph", sa.Text, primary_key=True),
        sa.Column("edits", sa.BigInteger, nullable=False, server_default=sa.text("0")),
        sa.Column("found", sa.Text),
        sa.Column("settings", sa.Text),
        sa.Column("edits_seen", sa.BigInteger, nullable=False, server_default=sa.text("0")),
        sa.Column("sample_size", sa.Integer, nullable=False, server_default=sa.text("0")),
    )
    op.add_column("descriptions", sa.Column("helpers", sa.LargeBinary))
    op.add_column("entities", sa.Column("description", sa.Text))
    op.add_column("summaries", sa.Column("other_values", sa.Integer))
    op.add_column("summaries", sa.Column("triple", sa.Text))
    op.add_column("summaries", sa.Column("path", sa.Text))
    replace_views()


def replace_views() -> None:
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    fetched_at = "strftime('%Y-%m-%d %H:%M:%f', fetched_at, 'unixepoch')" if is_sqlite else "to_timestamp(fetched_at)"
    plain_triple = """CASE WHEN s.incoming THEN '<' || s.value || '> <' || s.predicate || '> <' || e.uri || '> .'
        WHEN s.value_key IS NULL THEN '<' || e.uri || '> <' || s.predicate || '> ' || s.value || ' .'
        ELSE '<' || e.uri || '> <' || s.predicate || '> <' || s.value || '> .' END"""
    views = {
        "report_entities": f"""
            SELECT uri, label, source, {fetched_at} AS fetched_at, triples, truncated, description
            FROM entities""",
        "report_summaries": f"""
            SELECT e.uri, e.label, s.rank, COALESCE(s.triple, {plain_triple}) AS triple,
                s.predicate, s.incoming, s.value, s.predicate_label, s.value_label, s.score, e.method,
                e.model_version, COALESCE(s.path, {plain_triple}) AS path, s.other_values
            FROM entities e JOIN summaries s ON s.entity_id = e.id""",
    }
    for name, query in views.items():
        if is_sqlite:
            connection.exec_driver_sql(f"DROP VIEW {name}")
        # On PostgreSQL, replacing keeps the grants on a view and the user's views that rest on it.
        connection.exec_driver_sql(f"CREATE {'' if is_sqlite else 'OR REPLACE '}VIEW {name} AS {query}")
