import time
from typing import Any

from tests.support.client import Client

# What the other reads are compared with.
LIST = """{ conversations(first: 50) { nodes {
    id title status isPinned isUnread lastActivityAt historyGroup { label }
} } }"""


def timed(client: Client, query: str, **variables: Any) -> float:
    started = time.perf_counter()
    client.query(query, **variables)
    return time.perf_counter() - started
