"""What one tool call may reach, and where its connections are written down."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Connection:
    host: str
    """Printable ASCII, at most 255 characters, whatever the tool sent."""
    port: int
    is_allowed: bool
    reason: str | None
    """Why it was refused."""


@dataclass(frozen=True)
class Access:
    granted: frozenset[str]
    """The conversation's normalised domains. The gate adds the operator's defaults."""
    record: Callable[[Connection], Awaitable[None]]
    """Awaited before each connection is made or refused. If it raises, the connection is refused."""
