"""The routes about a session's agent, for sessions and for vector sessions."""

from fastapi import APIRouter

from app.sessions.agents import diagnosis, snapshots

router = APIRouter()
for collection in ("/sessions", "/vector-sessions"):
    for feature in (snapshots, diagnosis):
        router.include_router(feature.router, prefix=collection + "/{id}")
