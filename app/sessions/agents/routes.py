"""The routes about a session's agent, for sessions and for vector sessions."""

from fastapi import APIRouter

from app.sessions.agents import diagnosis, snapshots

router = APIRouter()
for feature in (snapshots, diagnosis):
    router.include_router(feature.router, prefix="/sessions/{id}")
    router.include_router(
        feature.router,
        prefix="/vector-sessions/{id}",
        generate_unique_id_function=lambda route: f"{route.name}_vector",  # Ids must be unique.
    )
