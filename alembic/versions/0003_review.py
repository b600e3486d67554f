"""Labels in the views of matches, and the decisions that users make about matches and types."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("matches", sa.Column("label", sa.Text))
    op.add_column("matches", sa.Column("match_label", sa.Text))
    for view, condition in (("report_matches", "accepted"), ("report_match_candidates", "NOT accepted")):
        columns = "job_id AS job, uri, match, confidence, kind, method, label, match_label"
        replace_view(view, f"SELECT {columns} FROM matches WHERE {condition}")

    op.create_table(
        "decisions",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("uri", sa.Text, nullable=False),
        sa.Column("other", sa.Text, nullable=False),
        sa.Column("accepted", sa.Boolean, nullable=False),
    )
    for column in ("uri", "other"):
        op.create_index(f"decisions_by_{column}", "decisions", [column], postgresql_using="hash")
    op.execute(
        """CREATE VIEW report_decisions AS
        SELECT uri, kind, other, CASE WHEN accepted THEN 'accepted' ELSE 'rejected' END AS decision FROM decisions"""
    )


def replace_view(name: str, query: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE VIEW {name} AS {query}")
    else:  # replacing keeps the grants on it, and the user's views that rest on it
        op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
