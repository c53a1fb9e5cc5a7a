"""A learner that takes long, or for ever, can be stopped."""

import _thread
import threading

import pytest

from rlcore.algorithms import Learner
from rlcore.learning.train import train


class Endless(Learner):
    forever: bool = True

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = r
        while self.forever:
            pass


def test_ctrl_c_ends_a_loop_that_never_ends():
    train("trap-4x3", algorithm=Endless, forever=False, episodes=1)  # This compiles it.
    before = set(threading.enumerate())
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        train("trap-4x3", algorithm=Endless, episodes=1)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
