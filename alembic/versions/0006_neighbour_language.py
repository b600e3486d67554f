"""The language that a neighbour's labels were fetched for. Those fetched before have all languages."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("neighbours", sa.Column("language", sa.Text))
