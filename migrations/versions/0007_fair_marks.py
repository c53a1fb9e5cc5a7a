"""Old floors, releases, students' limits, reference jobs, and the worlds of families."""

import io
import json

import numpy as np
import sqlalchemy as sa
import zstandard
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

_OLD_SUMMARIES = """
    SELECT job, variant, summary FROM variants
    WHERE summary IS NOT NULL AND json_type(summary, '$.episodes') IS NULL
"""
_RESULTS = "SELECT data FROM job_blocks WHERE job = ? AND variant = ? AND kind = 'results'"
_NOT_RECORDED = "gridlab 0.1.0 ran this job, and did not record `mean_return` or `episodes`."


def _complete_summaries(connection: sa.Connection) -> None:
    """Give the summaries of gridlab 0.1.0 the fields that came later."""
    for job, variant, text in connection.exec_driver_sql(_OLD_SUMMARIES).all():
        blobs = connection.exec_driver_sql(_RESULTS, (job, variant)).scalars()
        chunks = [np.load(io.BytesIO(zstandard.decompress(blob))) for blob in blobs]
        summary = json.loads(text)
        for name, estimate in summary.items():
            if isinstance(estimate, dict):
                field = "optimal" if name == "optimal_share" else name
                parts = (each if field in each.dtype.names else each["grade"] for each in chunks)
                estimate["runs"] = sum(int(np.isfinite(part[field]).sum()) for part in parts)
        summary |= {"mean_return": None, "mean_error": None, "episodes": None}
        if summary["iterations"] is None:  # A planner has no episodes.
            summary["notes"].append(_NOT_RECORDED)
        connection.exec_driver_sql(
            "UPDATE variants SET summary = ? WHERE job = ? AND variant = ?",
            (json.dumps(summary), job, variant),
        )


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
    op.add_column("assignments", sa.Column("episode_length", sa.Integer))
    op.add_column("assignments", sa.Column("target_policy", sa.JSON))
    op.execute("UPDATE assignments SET old_floor = 1, was_released = released")
    op.add_column("enrolments", sa.Column("limits", sa.JSON, nullable=False, server_default="[]"))
    op.execute(_FIND_LIMITS)
    op.add_column("enrolments", sa.Column("worlds", sa.JSON))
    op.add_column("enrolments", sa.Column("gain", sa.Float, nullable=False, server_default="0"))
    op.add_column("submissions", sa.Column("after_release", sa.Boolean))
    op.add_column("submissions", sa.Column("old_score", sa.Float))
    for name in ("assistant", "on_roster", "id_checked"):
        op.add_column("people", _flag(name))
    op.add_column("people", sa.Column("code", sa.Text))
    _complete_summaries(op.get_bind())
    op.execute("UPDATE variants SET summary = json_insert(summary, '$.mean_weighted_error', NULL)")
