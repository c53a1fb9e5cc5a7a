"""Blackjack, as in Sutton and Barto's example 5.1, without a special rule for naturals."""

from collections import defaultdict
from functools import cache
from itertools import product

from rlcore.worlds.layout import Layout

Hand = tuple[int, bool]  # The sum, and whether it counts an ace as 11 (a "usable" ace).

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}  # The ace is 1.
STATES = list(product((False, True), range(12, 22), CARDS))  # Usable ace, sum, dealer's card.
NUMBERS = {state: number for number, state in enumerate(STATES)}


def blackjack() -> Layout:
    """The state is `100 * usable ace + 10 * (sum − 12) + (dealer's card − 1)`."""
    dealt = _draw_until(12, (0, False))
    return Layout(
        name="blackjack",
        description=(
            "Sutton and Barto, example 5.1. Rows are the sums from 21 down to 12, and columns are "
            "the dealer's card from ace to 10. The hands on the right have a usable ace."
        ),
        table=[[_stick(*state), _hit(*state)] for state in STATES],
        start=[dealt.get((total, ace), 0) * CARDS[card] for ace, total, card in STATES],
        state_names=[
            f"{total}, {'usable' if ace else 'no usable'} ace, dealer {card if card > 1 else 'ace'}"
            for ace, total, card in STATES
        ],
        cells=[[21 - total, 11 * ace + card - 1] for ace, total, card in STATES],
        coordinates={
            "sum": [total for _, total, _ in STATES],
            "dealer": [card for _, _, card in STATES],
            "usable_ace": [int(ace) for ace, _, _ in STATES],
        },
        action_names=["stick", "hit"],
        gamma=1,
    )


def _add(hand: Hand, card: int) -> Hand:
    total, ace = hand[0] + card, hand[1]
    if card == 1 and total <= 11:
        return total + 10, True
    return (total - 10, False) if total > 21 and ace else (total, ace)


@cache
def _draw_until(least: int, hand: Hand) -> dict[Hand, float]:
    """The probability of each final hand, for someone who draws until the sum is `least`."""
    if hand[0] >= least:
        return {hand: 1.0}
    finals = defaultdict[Hand, float](float)
    for card, chance in CARDS.items():
        for final, probability in _draw_until(least, _add(hand, card)).items():
            finals[final] += chance * probability
    return dict(finals)


def _stick(ace: bool, total: int, dealer: int) -> list[tuple[float, int, int, bool]]:
    chances = {-1: 0.0, 0: 0.0, 1: 0.0}  # By reward.
    for (final, _), probability in _draw_until(17, _add((0, False), dealer)).items():
        chances[1 if final > 21 or final < total else -1 if final > total else 0] += probability
    here = NUMBERS[ace, total, dealer]
    return [(probability, here, reward, True) for reward, probability in chances.items()]


def _hit(ace: bool, total: int, dealer: int) -> list[tuple[float, int, int, bool]]:
    outcomes = []
    for card, chance in CARDS.items():
        new_total, new_ace = _add((total, ace), card)
        if new_total > 21:
            outcomes.append((chance, NUMBERS[ace, total, dealer], -1, True))
        else:
            outcomes.append((chance, NUMBERS[new_ace, new_total, dealer], 0, False))
    return outcomes
