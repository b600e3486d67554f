"""Curation: random samples of predictions, and indexes for the queues of predicted and doubted types."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "samples",
        sa.Column("queue", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("uri", sa.Text, nullable=False),
        sa.Column("other", sa.Text, nullable=False),
    )
    for name, column, condition in (
        ("types_predicted", "confidence", "origin = 'predicted' OR origin = 'linked'"),
        ("types_doubted", "belief", "likelier IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, "types", [column, "entity_id", "rank"], sqlite_where=where, postgresql_where=where)
