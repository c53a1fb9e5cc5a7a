"""The tables as the code reads them. Only a revision in migrations/ creates or alters one."""

import secrets
from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

DELETED = "deleted"  # The status of a job that is hidden while its chunks are being removed.


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def moment(seconds: float) -> datetime:
    """Convert a stored time, which counts seconds since 1970."""
    return datetime.fromtimestamp(seconds, UTC)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default="0")


people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),  # Equal for names that look alike.
    Column("token_hash", Text),
    Column("created_at", Float, nullable=False),
    Column("student_id", Text),  # As in the teacher's gradebook.
    _flag("assistant"),
    _flag("on_roster"),
    _flag("id_checked"),  # The teacher gave `student_id`. Otherwise the student typed it.
    Column("code", Text),  # A personal code to join with, until it is used.
)

lab = Table("lab", metadata, Column("join_code", Text, primary_key=True))

layouts = Table(
    "layouts",
    metadata,
    Column("number", Integer, primary_key=True),  # Lists are sorted by it.
    Column("id", Text, nullable=False, unique=True),
    Column("owner", ForeignKey("people.id")),  # None for a built-in layout.
    Column("created_at", Float, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("name", Text),
    Column("description", Text),
    Column("height", Integer),
    Column("width", Integer),
    Column("n_states", Integer, nullable=False),
    Column("n_actions", Integer, nullable=False),
    Column("n_outcomes", Integer, nullable=False),
    Column("fields", Text, nullable=False),  # JSON of the given fields, except for `arrays`.
    Column("arrays", LargeBinary),
    _flag("shared"),  # Whether everyone may read it.
    Index("layouts_by_owner", "owner", "bytes"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("owner", ForeignKey("people.id"), nullable=False),
    Column("created_at", Float, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("layout", ForeignKey("layouts.id"), nullable=False, index=True),
    Column("max_steps", Integer, nullable=False),
    Column("num_envs", Integer),  # None unless it is a vector session.
    Column("episodes", Integer, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("successes", Integer, nullable=False),
    Column("return_sum", Float, nullable=False),
    Column("name", Text),
    Column("changes", JSON(none_as_null=True)),  # None unless the session's world changes.
    Column("assignment", ForeignKey("assignments.id", ondelete="CASCADE")),
    Column("world", Text),  # A family's world, in digits, because it may exceed SQLite's integers.
    Index("sessions_by_owner", "owner", "bytes"),
)

session_blocks = Table(
    "session_blocks",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("stop", Integer, primary_key=True),
    Column("first", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),  # Episodes `first:stop`.
)

session_regrets = Table(
    "session_regrets",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("stop", Integer, primary_key=True),
    Column("first", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),  # Of episodes `first:stop`. There may be gaps.
)

session_tallies = Table(
    "session_tallies",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("data", LargeBinary, nullable=False),  # The arrays of a `Tally`.
)

session_snapshots = Table(
    "session_snapshots",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("episodes", Integer, primary_key=True),
    Column("layout", Text, nullable=False),  # The id of the one that was in force.
    Column("gamma", Float, nullable=False),
    Column("max_steps", Integer, nullable=False),
    Column("gap", Float),
    Column("form", Text, nullable=False),  # "q", "probabilities" or "actions".
    Column("bytes", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("owner", ForeignKey("people.id"), nullable=False),
    Column("created_at", Float, nullable=False),
    Column("bytes", Integer, nullable=False),  # An upper estimate, until the job ends.
    Column("layout", ForeignKey("layouts.id"), nullable=False, index=True),
    Column("status", Text, nullable=False, index=True),
    Column("error", Text),
    Column("progress", Float, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),  # Server crashes since the job last made progress.
    Column("ended_at", Float),
    Column("spec", Text, nullable=False),  # JSON
    Column("learners", Text, nullable=False, server_default="[]"),  # JSON: the user's own.
    Column("batch_starts", Text),  # JSON: for each variant, the first run of each batch.
    _flag("reference"),  # It was run for comparison, and is not its owner's own work.
    Index("jobs_by_owner", "owner", "bytes"),
)

variants = Table(
    "variants",
    metadata,
    Column("job", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("variant", Integer, primary_key=True),
    Column("params", Text, nullable=False),  # JSON
    Column("summary", Text),  # JSON
)

batches = Table(
    "batches",
    metadata,
    Column("job", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("variant", Integer, primary_key=True),
    Column("first_run", Integer, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("progress", Float, nullable=False),
    Column("done", Boolean, nullable=False),
    Column("moments", LargeBinary),  # The batch's share of its variant's curve.
    Column("checkpoint", LargeBinary),
)

job_blocks = Table(
    "job_blocks",
    metadata,
    Column("job", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("variant", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("stop", Integer, primary_key=True),
    Column("first", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),  # Rows `first:stop` of the stream `kind`.
)

bests = Table(
    "bests",
    metadata,
    Column("owner", ForeignKey("people.id"), primary_key=True),
    Column("layout", ForeignKey("layouts.id", ondelete="CASCADE"), primary_key=True),
    Column("source", Text, primary_key=True),  # A learner's name, or "own" for a posted policy.
    Column("other_gamma", Boolean, nullable=False),  # Only 0.1.0 stored results at another γ.
    Column("gap", Float, nullable=False),
    Column("gamma", Float, nullable=False),
    Column("value", Float, nullable=False),
    Column("optimal", Boolean, nullable=False),
)

assignments = Table(
    "assignments",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("created_at", Float, nullable=False),
    Column("name", Text, nullable=False),
    Column("description", Text),
    Column("layout", ForeignKey("layouts.id"), nullable=False),
    Column("secret", LargeBinary, nullable=False),  # Each student's numbering comes from it.
    Column("floor_gap", Float, nullable=False),  # The loss that scores 0 on a fixed world.
    Column("points", Float, nullable=False),
    Column("step_budget", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Float),
    Column("released", Boolean, nullable=False),
    _flag("old_floor"),  # gridlab 0.2.0 found `floor_gap`, and it has not been marked again since.
    _flag("was_shared"),  # Students could read the layout until the assignment was set.
    _flag("was_released"),  # It stays true if the assignment is opened again.
    _flag("draft"),
    _flag("show_coordinates"),
    Column("kind", Text, nullable=False, server_default="policy"),
    Column("full_marks", Float, nullable=False, server_default="1"),
    Column("rounds", Integer),  # Only for the kind `regret`.
    Column("episode_length", Integer),  # The same.
    Column("target_policy", JSON),  # Only for the kind `values`.
)

enrolments = Table(
    "enrolments",
    metadata,
    Column("assignment", ForeignKey("assignments.id", ondelete="CASCADE"), primary_key=True),
    Column("person", ForeignKey("people.id"), primary_key=True),
    Column("slot", Integer, nullable=False),  # The person's place in the file of step counters.
    Column("steps", Integer, nullable=False),
    Column("own_terms", JSON, nullable=False),  # Their own `due`, `step_budget` or `attempts`.
    # The names of those that were less than the class's when they were set.
    Column("limits", JSON, nullable=False, server_default="[]"),
    Column("worlds", JSON),  # On a family: the number and the floor's loss of each of their worlds.
    # For the kind `regret`: how much less regret they have than the random policy.
    Column("gain", Float, nullable=False, server_default="0"),
)

submissions = Table(
    "submissions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("assignment", ForeignKey("assignments.id", ondelete="CASCADE"), nullable=False),
    Column("person", ForeignKey("people.id"), nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("score", Float, nullable=False),
    Column("form", Text, nullable=False),  # "q", "actions", "probabilities" or "values"
    Column("data", LargeBinary, nullable=False),  # The answer, in the student's own numbering.
    Column("after_release", Boolean),  # None if gridlab 0.2.0 stored the row.
    Column("old_score", Float),  # The score that was given first, if marking again changed it.
    Index("submissions_by_person", "assignment", "person"),
)
