"""A session's world can change after some number of steps."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("changes", sa.JSON(none_as_null=True)))
