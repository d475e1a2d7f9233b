from contextlib import ExitStack

import pytest

from tests.clients.demos import Demo
from tests.clients.node import Node


@pytest.fixture(scope="session")
def demo(make_place):
    """Shared, so tests leave its sample data as it is."""
    with ExitStack() as stack:
        yield stack.enter_context(Demo(make_place(stack), tick_seconds=0.02))


@pytest.fixture
def visitor(demo):
    client = demo.visitor()
    yield client
    client.close()


@pytest.fixture(scope="session")
def node():
    return Node()
