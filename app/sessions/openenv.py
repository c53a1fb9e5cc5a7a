"""OpenEnv's socket protocol, as a thin adapter. Nothing that is played through it is stored."""

from contextlib import ExitStack
from typing import Annotated, Any, Literal

from fastapi import APIRouter, WebSocket

from app.http.bodies import decode
from app.http.errors import Problem
from app.http.services import Services
from app.layouts.permits import Permit
from app.layouts.store import Layouts
from app.sessions.registry import Sessions
from app.sessions.sockets import converse
from app.sessions.specs import ResetSpec, StepSpec
from app.storage.schema import new_id
from rlcore.spec import Name, Scalar, Spec
from rlcore.view import to_json
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import Environment, Step

router = APIRouter()


class Message(Spec):
    type: Annotated[Literal["reset", "step", "state", "close"], Scalar]
    data: Any = None


class OpenEnvReset(ResetSpec):
    episode_id: Name | None = None


class OpenEnvStep(StepSpec):
    metadata: Any = None
    """OpenEnv's typed actions all have this field. It is ignored."""


def _observation(world: World, step: Step, reward: float | None) -> bytes:
    state = step.observation
    seen: dict[str, Any] = {
        "state": state,
        "terminated": step.terminated,
        "truncated": step.truncated,
    }
    if world.action_masks is not None:
        seen["action_mask"] = world.action_masks[state]
    data = {"observation": seen, "reward": reward, "done": step.terminated or step.truncated}
    return to_json({"type": "observation", "data": data})


def _error(problem: Problem) -> bytes:
    return to_json({"type": "error", "data": {"message": problem.detail, "code": problem.code}})


@router.websocket("/openenv/{layout}/ws")
async def openenv_socket(socket: WebSocket, layout: str) -> None:
    services: Services = socket.scope["services"]
    person = socket.scope["person"]
    permit = Permit(services.get(Layouts), [layout])
    episode_id = None

    def respond(fields: Any) -> bytes | None:
        nonlocal episode_id
        message = Message.model_validate(fields)
        if message.type == "step":
            step = environment.step(OpenEnvStep.model_validate(message.data).action)
            return _observation(environment.world, step, step.reward)
        if message.type == "reset":
            spec = OpenEnvReset.model_validate(message.data)
            episode_id = spec.episode_id or new_id("episode")
            start = Step(environment.reset(spec.seed), 0.0, False, False, 1.0)
            return _observation(environment.world, start, None)
        if message.type == "state":
            state = {"episode_id": episode_id, "step_count": environment.steps}
            return to_json({"type": "state", "data": state})
        return None

    async def reply(fields: Any) -> bytes | None:
        await permit.require(person)
        return respond(fields)

    def reply_at_once(data: bytes) -> bytes | None:
        return respond(decode(data, services.settings)) if permit.holds_for(person.id) else None

    with ExitStack() as holds:
        stored = await services.get(Layouts).get(layout, person)
        environment = Environment(await services.get(Sessions).memory.world(person, stored, holds))
        await converse(socket, reply, _error, reply_at_once)
