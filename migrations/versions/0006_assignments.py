"""Assignments, students' ids, and layouts that are private until they are shared."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _assignment(primary_key: bool) -> sa.Column[str]:
    key = sa.ForeignKey("assignments.id", ondelete="CASCADE")
    return sa.Column("assignment", sa.Text, key, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    op.add_column("people", sa.Column("student_id", sa.Text))
    op.add_column("layouts", sa.Column("shared", sa.Boolean, nullable=False, server_default="0"))
    op.execute("UPDATE layouts SET shared = 1 WHERE owner IS NULL OR owner = 'teacher'")
    op.create_table(
        "assignments",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("created_at", sa.Float, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("description", sa.Text),
        sa.Column("layout", sa.Text, sa.ForeignKey("layouts.id"), nullable=False),
        sa.Column("secret", sa.LargeBinary, nullable=False),
        sa.Column("floor_gap", sa.Float, nullable=False),
        sa.Column("points", sa.Float, nullable=False),
        sa.Column("step_budget", sa.Integer, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due", sa.Float),
        sa.Column("released", sa.Boolean, nullable=False),
    )
    op.create_table(
        "enrolments",
        _assignment(primary_key=True),
        sa.Column("person", sa.Text, sa.ForeignKey("people.id"), primary_key=True),
        sa.Column("slot", sa.Integer, nullable=False),
        sa.Column("steps", sa.Integer, nullable=False),
        sa.Column("own_terms", sa.JSON, nullable=False),
    )
    op.create_table(
        "submissions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        _assignment(primary_key=False),
        sa.Column("person", sa.Text, sa.ForeignKey("people.id"), nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Float, nullable=False),
        sa.Column("steps", sa.Integer, nullable=False),
        sa.Column("score", sa.Float, nullable=False),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("submissions_by_person", "submissions", ["assignment", "person"])
    with op.batch_alter_table("sessions") as sessions:
        sessions.add_column(sa.Column("assignment", sa.Text))
        sessions.create_foreign_key(
            "session_assignment", "assignments", ["assignment"], ["id"], ondelete="CASCADE"
        )
