from collections import Counter
from collections.abc import Callable
from enum import StrEnum, auto
from uuid import UUID

from antiphon.engine.core.events import Batch


class Signal(StrEnum):
    """Work that a commit leaves for one of this node's workers."""

    TURNS = auto()
    TITLES = auto()
    DELIVERIES = auto()
    DELETIONS = auto()


class Commit:
    """What to tell others once a transaction has committed."""

    def __init__(self) -> None:
        self.batches: list[tuple[UUID, Batch]] = []
        self.fences: dict[UUID, int] = {}
        self.signals: set[Signal] = set()
        self.tally: Counter[tuple[str, str]] = Counter()
        self.on_end: list[Callable[[bool], None]] = []
        """Called in any case, with whether the transaction is known to have committed."""
