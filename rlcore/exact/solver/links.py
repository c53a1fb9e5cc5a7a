"""Where each state's actions lead, in a compact form that searches and sweeps read quickly.

A state's actions are taken in groups of four. A group has one link to each other state that its
actions can lead to without ending the episode. On a grid that makes four links in place of twelve
outcomes. Links come in fours, because the processor can predict loops of a fixed length. Where
there are fewer, the extra links lead back to their own state, and no action takes them.

On the slippery grids of benchmarks/worlds.py, a solve takes 1.3 to 2.5 times as long if its sweeps
read the table itself. It takes 1.1 to 1.5 times as long if cells share no patterns.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import TransitionTable

Bits = NDArray[np.uint8]  # Each number is a set of a group's actions, with one bit for each.

_SIGNATURES = 4096
_FEW_STATES = 1000  # So few gain nothing from sharing patterns, and need not wait for its kernel.


class Links(NamedTuple):
    """Group g has the links `first[g]:first[g + 1]`. Every state has equally many groups.

    Row `pattern[g]` of `chances` has each action's chance of not staying in place. The rows after
    it have the chances of taking each link. Most cells of a grid share a few such patterns.
    """

    first: Ints  # (groups + 1,)
    target: Ints  # (links,) a state
    pattern: Ints  # (groups,)
    chances: Floats  # (rows, 4)


class Sources(NamedTuple):
    """The links reversed, also in fours. The entries `first[s]:first[s + 1]` lead to state s."""

    first: Ints  # (states + 1,)
    entry: NDArray[np.uint32]  # 16 times the link's group, plus a bit for each action that uses it
    groups: int  # How many groups each state has.


def as_bits(actions: Bools) -> Bits:
    """(groups,) a (states, actions) set of actions."""
    fours = np.zeros((len(actions), -(-actions.shape[1] // 4) * 4), np.bool_)
    whole_row = f"V{actions.shape[1]}"  # numpy copies a short row faster as one item.
    fours[:, : actions.shape[1]].view(whole_row)[:] = np.ascontiguousarray(actions).view(whole_row)
    # The product moves the four bytes of a group into four bits.
    bits: Bits = (fours.view("<u4").ravel() * 0x01020408 >> 24).astype(np.uint8)
    return bits


@bare
def source_at(sources: Sources, place: int) -> tuple[int, int, int]:
    """The state and the group that an entry comes from, and the `Bits` of the actions."""
    entry = index(sources.entry[index(place)])
    group = entry >> 4
    return index(group if sources.groups == 1 else group // sources.groups), group, entry & 15


def links_of(table: TransitionTable) -> tuple[Links, Sources]:
    size, each = table.n_states, -(-table.n_actions // 4)
    most = len(table.probability) + 4 * size * each
    first, pattern = np.empty((2, size * each + 1), np.int32)
    models = np.full(size, -1, np.int32)
    if size > _FEW_STATES:
        _find_models(table, models, np.full(_SIGNATURES, -1, np.int32))
    # The patterns of a grid fit in little room, and a large array is slow to get from the system.
    for room in (size // 8 + _SIGNATURES, most):
        links = Links(first, np.empty(most, np.int32), pattern, np.empty((room, 4)))
        if rows := _link(table, links, np.zeros(size, np.int32), models, stop_flag()):
            break
    raise_if_stopped()
    links = links._replace(target=links.target[: first[-1]], chances=links.chances[:rows])
    entries = np.empty(len(links.target) + 3 * size, np.uint32)
    sources = Sources(np.zeros(size + 1, np.int32), entries, each)
    _reverse(links, as_bits(links.chances > 0), sources)
    return links, sources


@bare_kernel
def _find_models(table: TransitionTable, models: Ints, by_signature: Ints) -> None:
    """For each state, find an earlier one whose moves are alike, if a hash table knows of one."""
    for state in range(table.n_states):
        row, mixed = index(state * table.n_actions), 0
        for outcome in range(table.offsets[row], table.offsets[index(row + table.n_actions)]):
            step = table.next_state[index(outcome)] - state
            mixed = 9 * mixed + 2 * step + table.terminated[index(outcome)]
        signature = index((mixed * 2654435761 >> 20) & (_SIGNATURES - 1))
        if by_signature[signature] >= 0 and _are_alike(table, state, by_signature[signature]):
            models[state] = by_signature[signature]
        else:
            by_signature[signature] = state


@bare
def _are_alike(table: TransitionTable, state: int, other: int) -> bool:
    """Whether two states have the same moves, each seen from its own place."""
    row, other_row = index(state * table.n_actions), index(other * table.n_actions)
    first = table.offsets[row]
    apart = first - table.offsets[other_row]
    for action in range(table.n_actions):
        end = table.offsets[index(row + action + 1)]
        if end - table.offsets[index(other_row + action + 1)] != apart:
            return False
    for place in range(first, end):
        outcome, twin = index(place), index(place - apart)
        if (
            table.next_state[outcome] - table.next_state[twin] != state - other
            or table.probability[outcome] != table.probability[twin]
            or table.terminated[outcome] != table.terminated[twin]
        ):
            return False
    return True


@bare
def _add_four(links: Links, link: int, row: int, state: int) -> None:
    """Start four links that no action takes yet."""
    for step in range(4):
        links.target[index(link + step)] = state
        for lane in range(4):
            links.chances[index(row + step), lane] = 0.0


@bare_kernel
def _link(table: TransitionTable, links: Links, link_to: Ints, models: Ints, stop: StopFlag) -> int:
    """Return the number of rows of `chances`, or 0 if they do not fit.

    `link_to` is one more than the latest link into each state. A state that has a model copies
    that state's links.
    """
    first, target, pattern, chances = links
    offsets, n_actions, each = table.offsets, table.n_actions, (table.n_actions + 3) // 4
    count = rows = first[0] = 0
    for state in range(table.n_states):
        model = models[state]
        for part in range(each):
            group, begin = index(state * each + part), count
            if model >= 0:
                like = index(model * each + part)
                link, end, pattern[group] = first[like], first[like + 1], pattern[like]
                while link < end:
                    for step in range(4):
                        target[index(count + step)] = target[index(link + step)] + state - model
                    link, count = link + 4, count + 4
                first[group + 1] = count
                continue
            row, lanes = index(state * n_actions + 4 * part), min(4, n_actions - 4 * part)
            if rows + 4 + offsets[row + lanes] - offsets[row] > len(chances) or is_set(stop):
                return 0
            pattern[group] = rows
            for lane in range(4):
                leaves, stays = 0.0, False
                outcomes = offsets[row + min(lane, lanes)], offsets[row + min(lane + 1, lanes)]
                for outcome in range(np.uint64(outcomes[0]), np.uint64(outcomes[1])):
                    after, chance = index(table.next_state[outcome]), table.probability[outcome]
                    if table.terminated[outcome]:
                        leaves += chance
                    elif after == state:
                        stays = True
                    else:
                        if link_to[after] <= begin:
                            if count % 4 == 0:
                                _add_four(links, count, rows + 1 + count - begin, state)
                            target[count], link_to[after] = after, count + 1
                            count += 1
                        chances[index(rows + link_to[after] - begin), lane] += chance
                        leaves += chance
                chances[rows, lane] = leaves if stays else 1.0
            count = first[group + 1] = (count + 3) // 4 * 4
            rows += 1 + count - begin
    return rows


@bare_kernel
def _reverse(links: Links, takers: Bits, sources: Sources) -> None:
    """A counting sort of the links by their target.

    For each row of `chances`, `takers` has the actions that can take the link.
    """
    first, end = sources.first, 0
    for target in links.target:
        first[index(target)] += 1
    for state in range(len(first)):
        count, first[state] = first[state], end + first[state]
        end += (count + 3) // 4 * 4
        for place in range(first[state], end):
            sources.entry[index(place)] = 0
    for group in range(len(links.first) - 2, -1, -1):
        link, row = links.first[index(group)], links.pattern[index(group)] + 1
        while link < links.first[index(group + 1)]:
            for step in range(4):
                target = index(links.target[index(link + step)])
                first[target] -= 1
                sources.entry[index(first[target])] = 16 * group + takers[index(row + step)]
            link, row = link + 4, row + 4
