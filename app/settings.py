"""Every setting and limit of the server. Each is also a `GRIDLAB_*` variable."""

import os
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from rlcore.refusal import Refusal

KB, MB, GB = 10**3, 10**6, 10**9


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Settings(BaseSettings):
    """docs/settings.md says what each one means."""

    model_config = SettingsConfigDict(env_prefix="GRIDLAB_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data: Path = platformdirs.user_data_path("gridlab", appauthor=False)
    threads: PositiveInt = os.cpu_count() or 1
    processes: PositiveInt = 2
    scheduler: str | None = None
    learners: Path | None = None
    access_log: bool = False

    lab: bool = False
    address: str | None = None
    teacher_token: SecretStr | None = None
    join_code: str | None = None
    allowed_origins: Annotated[list[str], NoDecode] = []

    max_body_bytes: PositiveInt = 200 * MB
    max_map_bytes: PositiveInt = 10 * MB
    max_message_bytes: PositiveInt = 256 * KB
    max_depth: int = Field(32, ge=8, le=200)
    max_values: PositiveInt = 8_000_000
    max_cells: PositiveInt = 1024 * 1024
    max_outcomes: PositiveInt = 13_000_000
    max_preview_cells: PositiveInt = 128 * 128
    max_mdp_entries: PositiveInt = 5_000_000
    max_compute_seconds: PositiveFloat = 120
    max_silent_seconds: PositiveFloat = 120
    max_compute_memory: PositiveInt = 3 * GB
    max_envs: PositiveInt = 4096
    max_session_episodes: PositiveInt = 5_000_000
    max_session_snapshots: PositiveInt = 1000
    max_session_memory: PositiveInt = 600 * MB
    max_idle_seconds: PositiveFloat = 4 * 3600
    max_variants: PositiveInt = 1000
    max_runs: PositiveInt = 200_000
    max_episodes: PositiveInt = 10_000_000
    max_job_steps: PositiveInt = 10**13
    max_job_bytes: PositiveInt = 8 * GB
    max_active_jobs: PositiveInt = 20_000
    max_students: PositiveInt = 1000

    student_sessions: PositiveInt = 1000
    student_session_memory: PositiveInt = 130 * MB
    student_active_jobs: PositiveInt = 20
    student_stored_bytes: PositiveInt = 1 * GB
    student_connections: PositiveInt = 128

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, origins: Any) -> Any:
        listed = origins.split(",") if isinstance(origins, str) else origins
        cleaned = [origin.strip().rstrip("/").lower() for origin in listed]
        if not all(origin.startswith(("http://", "https://")) for origin in cleaned):
            raise ValueError("list origins such as https://example.org, with commas between them")
        return cleaned

    @property
    def needs_tokens(self) -> bool:
        """A proxy on this machine connects from loopback, so the shared address counts too."""
        shared_host = urlsplit(self.address).hostname if self.address else self.host
        return self.lab or not (is_loopback(self.host) and is_loopback(shared_host or ""))

    def address_at(self, port: int) -> str:
        """The server's address, if it listens on this port."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return self.address or f"http://{f'[{host}]' if ':' in host else host}:{port}"

    def check(
        self,
        limit: str,
        amount: float,
        what: str,
        code: str = "too_large",
        field: str | None = None,
    ) -> None:
        """Refuse an amount that exceeds the named limit. The amount fills the `{}` in `what`."""
        if amount > (most := getattr(self, limit)):
            raise Refusal(
                code,
                f"{what.format(f'{amount:,.0f}')}, and the limit is {most:,} "
                f"(the server's setting GRIDLAB_{limit.upper()})",
                field,
            )
