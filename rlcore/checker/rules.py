"""The updates that a log is held against: the right one, and the usual ways to get it wrong."""

from typing import Literal, NamedTuple

Bug = Literal[
    "bootstraps_past_terminal",
    "truncation_as_terminal",
    "other_algorithm",
    "max_in_old_state",
    "missing_gamma",
    "missing_old_value",
]


class Rule(NamedTuple):
    """One way to compute an update. The defaults are right (Sutton and Barto, 6.4 and 6.5)."""

    greedy: bool  # Q-learning's max, or else SARSA's next action
    fault: str = ""
    mend: str = ""
    stops_at_terminal: bool = True
    stops_at_truncation: bool = False
    looks_ahead: bool = True
    discounts: bool = True
    subtracts: bool = True

    def stops(self, terminated: bool, truncated: bool) -> bool:
        """Whether the target is the reward alone."""
        return (terminated and self.stops_at_terminal) or (truncated and self.stops_at_truncation)

    def update(self, q: float, reward: float, q_next: float, alpha: float, gamma: float) -> float:
        target = reward + (gamma if self.discounts else 1.0) * q_next
        return q + alpha * (target - q if self.subtracts else target)


def bugs(greedy: bool) -> dict[Bug, Rule]:
    """The known wrong versions of Q-learning (`greedy`) or SARSA."""
    q_learning, sarsa = "the best value in the next state", "the value of the next action taken"
    rules: dict[Bug, Rule] = {
        "bootstraps_past_terminal": Rule(
            greedy,
            "the code bootstraps past a terminal state",
            "When `terminated` is true, the target is the reward alone.",
            stops_at_terminal=False,
        ),
        "truncation_as_terminal": Rule(
            greedy,
            "the code treats truncation as terminal",
            "Drop the next state's value only when `terminated` is true, not at the step cap.",
            stops_at_truncation=True,
        ),
        "other_algorithm": Rule(
            not greedy,
            "the code uses SARSA's target" if greedy else "the code uses Q-learning's target",
            f"Use {q_learning}, not {sarsa}." if greedy else f"Use {sarsa}, not {q_learning}.",
        ),
        "max_in_old_state": Rule(
            greedy,
            "the code takes the max in the old state",
            "Take it over Q(next_state, ·), and move to the next state only after the update.",
            looks_ahead=False,
        ),
        "missing_gamma": Rule(
            greedy, "the code leaves out γ", "Multiply the next value by γ.", discounts=False
        ),
        "missing_old_value": Rule(
            greedy,
            "the code leaves out −Q(s, a)",
            "Add α × (target − Q(s, a)), not α × target.",
            subtracts=False,
        ),
    }
    if not greedy:
        del rules["max_in_old_state"]
    return rules
