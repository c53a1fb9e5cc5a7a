"""Chapters 3 and 4: values and policies that are computed from a known model."""

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image

from gridlab import Client

from .drawing import heat_maps, image, plot, side_by_side


def figure_3_2(client: Client) -> Image:
    """The values of the random policy, in the gridworld with two teleports."""
    return image(client.evaluate("teleport-5x5", "random").picture())


def figure_3_5(client: Client) -> Image:
    """The optimal values and actions in the same gridworld."""
    return image(client.solve("teleport-5x5").picture())


def figure_4_1(client: Client) -> Image:
    """Iterative evaluation of the random policy, and the greedy policy after each sweep."""
    mdp, values, policies = client.layout("corners-4x4").dense_mdp(), {}, {}
    for k in (1, 2, 3, 10, None):
        report = client.evaluate("corners-4x4", "random", sweeps=k)
        q = mdp.R + mdp.P @ report.values
        best = np.isclose(q, q.max(axis=1, keepdims=True))
        greedy = client.evaluate("corners-4x4", probabilities=best / best.sum(1, keepdims=True))
        label = f"k = {k}" if k else "the limit"
        values[f"Values at {label}"] = report.picture()
        policies[f"Greedy at {label}"] = greedy.picture()
    return side_by_side(values | policies, columns=5)


def figure_4_2(client: Client) -> Image:
    """Policy iteration on Jack's car rental, starting from the policy that moves no cars."""
    mdp, maps = client.layout("car-rental").dense_mdp(), dict[str, ArrayLike]()
    actions, before = np.full(len(mdp.states), mdp.action_names.index("move 0")), np.empty(0)
    while not np.array_equal(actions, before):
        values = client.evaluate("car-rental", actions=actions).values
        maps[f"Policy {len(maps)}: cars moved"] = actions.reshape(21, 21) - 5
        actions, before = (mdp.R + mdp.gamma * (mdp.P @ values)).argmax(axis=1), actions
    maps["The last policy's values"] = values.reshape(21, 21)
    return heat_maps(maps, 3, xlabel="cars at the second site", ylabel="cars at the first site")


def figure_4_3(client: Client) -> Image:
    """Value iteration on the gambler's problem, and the smallest optimal stakes."""
    job = client.train("gambler", algorithm="value_iteration", snapshot_every=1)
    capital = np.arange(1, 100)
    sweeps = {f"sweep {k}": (capital, job.policy(at=k).estimates[capital]) for k in (1, 2, 3)}
    sweeps["final"] = capital, job.policy().estimates[capital]
    best = client.solve("gambler").best_actions
    stakes = {"smallest optimal stake": (capital, [min(best[s]) + 1 for s in capital])}
    values = plot(sweeps, xlabel="capital", ylabel="value")
    return side_by_side({"Values": values, "Policy": plot(stakes, ".-", xlabel="capital")})
