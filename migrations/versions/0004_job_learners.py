"""A job records the user's own learners that it names, and where its batches begin."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("learners", sa.Text(), nullable=False, server_default="[]"))
    # An unfinished job without this starts again, and gets the same results.
    op.add_column("jobs", sa.Column("batch_starts", sa.Text()))
