"""Old floors, releases, students' limits, reference jobs, and the worlds of families."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# A term of a student's own is a limit if it is less than the class's. No deadline is the latest.
_FIND_LIMITS = """
    UPDATE enrolments SET limits = (
        SELECT json_group_array(term.key)
        FROM json_each(enrolments.own_terms) AS term, assignments
        WHERE assignments.id = enrolments.assignment AND term.value < CASE term.key
            WHEN 'due' THEN coalesce(due, 1e300)
            WHEN 'step_budget' THEN step_budget
            ELSE attempts
        END
    )
"""


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default="0")


def upgrade() -> None:
    op.add_column("sessions", sa.Column("world", sa.Text))
    op.add_column("jobs", _flag("reference"))
    for name in ("old_floor", "was_shared", "was_released", "draft", "show_coordinates"):
        op.add_column("assignments", _flag(name))
    op.add_column(
        "assignments", sa.Column("kind", sa.Text, nullable=False, server_default="policy")
    )
    op.add_column(
        "assignments", sa.Column("full_marks", sa.Float, nullable=False, server_default="1")
    )
    op.add_column("assignments", sa.Column("rounds", sa.Integer))
    op.add_column("assignments", sa.Column("target_policy", sa.JSON))
    op.execute("UPDATE assignments SET old_floor = 1, was_released = released")
    op.add_column("enrolments", sa.Column("limits", sa.JSON, nullable=False, server_default="[]"))
    op.execute(_FIND_LIMITS)
    op.add_column("enrolments", sa.Column("worlds", sa.JSON))
    op.add_column("enrolments", sa.Column("gain", sa.Float, nullable=False, server_default="0"))
    op.add_column("submissions", sa.Column("after_release", sa.Boolean))
    op.add_column("submissions", sa.Column("old_score", sa.Float))
