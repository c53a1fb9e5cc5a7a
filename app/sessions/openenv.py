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
from rlcore.spec import Name, Scalar, Spec, scalar
from rlcore.view import to_json
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import Environment, Step
from rlcore.worlds.families.kinds import WorldNumber
from rlcore.worlds.families.numbered import read_world

router = APIRouter()


class Message(Spec):
    type: Annotated[Literal["reset", "step", "state", "close"], Scalar]
    data: Any = None


class OpenEnvReset(ResetSpec):
    episode_id: Name | None = None
    world: WorldNumber | None = None
    """Which world of a family to play from now on."""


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


def _world_asked_for(fields: Any) -> int | None:
    """The world that a message names, if it is a reset."""
    if not isinstance(fields, dict) or scalar(fields.get("type")) != "reset":
        return None
    return OpenEnvReset.model_validate(fields.get("data")).world


@router.websocket("/openenv/{layout}/ws")
async def openenv_socket(socket: WebSocket, layout: str) -> None:
    services: Services = socket.scope["services"]
    person = socket.scope["person"]
    permit = Permit(services.get(Layouts), [layout])
    episode_id = None
    environment: Environment

    async def environment_of(number: int) -> Environment:
        """Memory is held only for the latest world."""
        with ExitStack() as new_holds:
            world = await services.get(Sessions).memory.world(person, stored, new_holds, number)
            holds.close()
            holds.push(new_holds.pop_all())
        return Environment(world)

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
        nonlocal environment
        await permit.require(person)
        if (number := _world_asked_for(fields)) is not None:
            environment = await environment_of(number)
        return respond(fields)

    def reply_at_once(data: bytes) -> bytes | None:
        fields = decode(data, services.settings)
        is_ready = permit.holds_for(person.id) and _world_asked_for(fields) is None
        return respond(fields) if is_ready else None

    with ExitStack() as holds:
        stored = await services.get(Layouts).get(layout, person)
        environment = await environment_of(read_world(socket.query_params.get("world", 0)))
        await converse(socket, reply, _error, reply_at_once)
