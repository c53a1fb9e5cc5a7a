"""The shapes of the server's results. The server's `/docs` says what each field means."""

from typing import Any

from gridlab.answers import Answer, Bools, Drawable, Floats, Ints


class Policy(Drawable):
    """A policy and its exact values. Printed, it is its arrows."""

    gamma: float
    actions: Ints  # (states,)
    values: Floats  # (states,)
    estimates: Floats | None  # (states,)
    arrows: list[str]
    path: Ints
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join(self.arrows) or repr(self)


class Evaluation(Answer):
    gamma: float
    max_steps: int
    value: float | None
    optimal_value: float | None
    gap: float | None
    optimal: bool
    expected_return: float | None
    expected_length: float | None
    success_rate: float | None
    notes: list[str]


class Mistake(Answer):
    state: int
    cell: list[int] | None
    action: int
    best_actions: list[int]
    cost: float | None
    loss: float | None
    in_loop: bool


class Samples(Answer):
    seed: int
    max_steps: int
    returns: Floats
    lengths: Ints
    successes: Bools | None
    mean_return: float
    mean_length: float
    success_rate: float | None
    path: Ints
    visits: Ints


class Report(Policy):
    evaluation: Evaluation
    mistakes: list[Mistake]
    mistake_count: int
    best_return: float | None
    sweeps: int | None
    samples: Samples | None


class Transitions(Answer):
    state: Ints
    action: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Bools


class _Process(Answer):
    states: Ints
    action_names: list[str]
    gamma: float
    start: Floats


class Mdp(_Process):
    transitions: Transitions


class DenseMdp(_Process):
    sink: int | None
    P: Floats  # (states, actions, states)
    R: Floats  # (states, actions)


class Episodes(Answer):
    returns: Floats
    lengths: Ints
    successes: Bools | None
    offset: int
    total: int


class Band(Answer):
    mean: Floats
    low: Floats | None
    high: Floats | None


class Curve(Drawable):
    episodes: Ints
    window: int
    runs: int
    returns: Band | None
    lengths: Band | None
    successes: Band | None
    residuals: Band | None


class Origin(Answer):
    """Which run of which variant a job's result belongs to, and whether the job has succeeded."""

    variant: int
    params: dict[str, Any]
    run: int | None
    seed: int
    complete: bool


class JobPolicy(Policy, Origin):
    evaluation: Evaluation
    wrong_states: list[int]
    iterations: int | None
    converged: bool | None
    diverged: bool | None
    at: int | None


class JobEpisodes(Episodes, Origin):
    pass


class JobCurve(Curve, Origin):
    pass


class JobSnapshots(Origin):
    episodes: Ints
    gaps: Floats


class Estimate(Answer):
    mean: float
    low: float | None
    high: float | None


class _Figures(Answer):
    runs: int
    final_return: Estimate | None
    final_length: Estimate | None
    final_success_rate: Estimate | None
    expected_return: Estimate | None
    success_rate: Estimate | None
    path_length: Estimate | None
    gap: Estimate | None
    optimal_share: Estimate | None
    episodes_to_converge: Estimate | None


class Summary(_Figures):
    converged_runs: int
    diverged_runs: int
    iterations: int | None
    converged: bool | None
    notes: list[str]


class JobComparison(_Figures):
    a: Origin
    b: Origin
    complete: bool
    notes: list[str]


class Variant(Answer):
    params: dict[str, Any]
    summary: Summary | None


class WrongUpdate(Answer):
    index: int
    state: int
    action: int
    q: float
    expected: float
    tolerance: float
    arithmetic: str


class Cause(Answer):
    code: str
    fault: str
    mend: str
    explains_all: bool


class Verdict(Answer):
    """Whether a log of updates is right. Printed, it is its message."""

    right: bool
    message: str
    updates: int
    wrong_updates: int
    first_wrong: WrongUpdate | None
    causes: list[Cause]
    untested: list[str]
    notes: list[str]

    def __str__(self) -> str:
        return self.message


class Me(Answer):
    id: str
    name: str
    teacher: bool
    lab: bool
    stored_bytes: int
