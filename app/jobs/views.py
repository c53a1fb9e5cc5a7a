"""Jobs and their results, as the API shows them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from numpy.typing import NDArray

from app.exports.drawings import Drawing
from app.exports.episodes import Episodes
from app.exports.labels import job_title
from app.http.listing import AnyRow, Page
from app.storage.schema import moment
from rlcore.learning.descriptions import AlgorithmView
from rlcore.learning.results.policies import RunPolicy, Snapshots
from rlcore.statistics.curves import Curve
from rlcore.statistics.summaries import Comparison, Summary
from rlcore.view import FloatRows, IntColumn, View, described_as

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")

# JSON that was stored as text is sent as it is.
StoredObject = Annotated[orjson.Fragment, described_as(dict[str, Any])]


@dataclass(frozen=True, kw_only=True)
class JobProgress(View):
    id: str
    status: Status
    progress: float
    """From 0 to 1."""
    steps: int
    """Environment steps, or a planner's backups, in all runs."""
    error: str | None
    """Why the job failed."""


@dataclass(frozen=True, kw_only=True)
class JobSummary(JobProgress):
    title: str
    """What it runs, such as "Q-learning and SARSA, by α"."""
    owner: str
    created_at: datetime
    ended_at: datetime | None
    spec: StoredObject
    """With the defaults filled in. It can be posted again as it is."""
    learners: dict[str, str]
    """A digest of the source of each of the user's own learners that the job names."""


@dataclass(frozen=True)
class VariantView(View):
    params: StoredObject
    """The swept values."""
    label: str
    """The variant in words, such as "sarsa, α 0.5"."""
    summary: Annotated[orjson.Fragment | None, described_as(Summary | None)]
    """The summary of the finished runs, or `null` until some have finished."""


@dataclass(frozen=True, kw_only=True)
class JobView(JobSummary):
    variants: list[VariantView]


@dataclass(frozen=True, kw_only=True)
class JobList(Page):
    items: list[JobSummary]


@dataclass(frozen=True, kw_only=True)
class AlgorithmList(Page):
    items: list[AlgorithmView]


@dataclass(frozen=True, kw_only=True)
class Origin(View):
    """Which run of which variant a result belongs to."""

    variant: int
    params: dict[str, Any]
    label: str
    run: int | None
    """`null` where the result is of all the variant's runs."""
    seed: int
    """This run's seed, or the first run's if `run` is `null`."""
    world: int | str | None
    """This run's world of a family, or else `null`. From 2⁵³ on, it is a string of digits."""
    complete: bool
    """False until the whole job has succeeded."""


@dataclass(frozen=True, kw_only=True)
class JobPolicy(Origin, RunPolicy):
    layout: str
    """The layout that it is graded on. With `changes`, that is the one in force at the time."""
    at: int | None
    """The snapshot shown. While the first run is unfinished, the default is its latest one."""
    drawing: Drawing


@dataclass(frozen=True, kw_only=True)
class JobQ(Origin):
    at: int | None
    q: FloatRows


@dataclass(frozen=True, kw_only=True)
class JobTable(Origin):
    name: str
    at: int | None
    table: Annotated[NDArray[Any], described_as(list[Any])]
    """Nested lists, in the table's shape. A number that is not finite is `null`."""


@dataclass(frozen=True)
class KeptTables(View):
    names: list[str]


@dataclass(frozen=True, kw_only=True)
class JobTableHistory(Origin):
    name: str
    at: IntColumn
    """The episodes, or the steps, after which the first run has a snapshot."""
    tables: Annotated[NDArray[Any], described_as(list[Any])]
    """The table at each of those."""


@dataclass(frozen=True, kw_only=True)
class JobSnapshots(Origin, Snapshots):
    pass


@dataclass(frozen=True, kw_only=True)
class JobEpisodes(Origin, Episodes):
    pass


@dataclass(frozen=True, kw_only=True)
class JobCurve(Origin, Curve):
    pass


@dataclass(frozen=True, kw_only=True)
class JobComparison(Comparison):
    a: Origin
    b: Origin
    complete: bool


def job_progress(row: AnyRow) -> JobProgress:
    return JobProgress(**{name: getattr(row, name) for name in JobProgress.__dataclass_fields__})


def job_summary(row: AnyRow) -> JobSummary:
    return JobSummary(
        **vars(job_progress(row)),
        title=job_title(orjson.loads(row.spec)),
        owner=row.owner,
        created_at=moment(row.created_at),
        ended_at=row.ended_at and moment(row.ended_at),
        spec=orjson.Fragment(row.spec),
        learners={each["name"]: each["digest"] for each in orjson.loads(row.learners)},
    )
