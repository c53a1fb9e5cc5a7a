"""Cliff walking on OpenEnv at its best: an async step, uvloop and httptools. Argument: the port."""

import sys
from typing import Any

import gymnasium
import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

P = gymnasium.make("CliffWalking-v1").unwrapped.P


class Move(Action):
    action: int


class Place(Observation):
    state: int


class Cliff(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    place = 36

    def reset(self, **_: Any) -> Place:
        self.place = 36
        return Place(state=self.place)

    def step(self, action: Move, **_: Any) -> Place:
        [(_, after, reward, ended)] = P[self.place][action.action]
        self.place = int(after)
        return Place(state=self.place, reward=reward, done=ended)

    async def reset_async(self, **_: Any) -> Place:
        return self.reset()

    async def step_async(self, action: Move, **_: Any) -> Place:
        return self.step(action)

    @property
    def state(self) -> State:
        return State()


uvicorn.run(
    create_fastapi_app(Cliff, Move, Place, max_concurrent_envs=100),
    port=int(sys.argv[1]),
    loop="uvloop",
    http="httptools",
    log_level="critical",
    access_log=False,
    ws_per_message_deflate=False,
)
