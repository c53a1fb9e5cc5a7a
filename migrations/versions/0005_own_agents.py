"""A session keeps snapshots of its agent, the regret of each episode, and a tally of its steps."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _session() -> sa.Column[str]:
    return sa.Column(
        "session", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True
    )


def upgrade() -> None:
    op.create_table(
        "session_snapshots",
        _session(),
        sa.Column("episodes", sa.Integer, primary_key=True),
        sa.Column("layout", sa.Text, nullable=False),
        sa.Column("gamma", sa.Float, nullable=False),
        sa.Column("max_steps", sa.Integer, nullable=False),
        sa.Column("gap", sa.Float),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("bytes", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "session_regrets",
        _session(),
        sa.Column("stop", sa.Integer, primary_key=True),
        sa.Column("first", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "session_tallies", _session(), sa.Column("data", sa.LargeBinary, nullable=False)
    )
