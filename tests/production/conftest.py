import pytest

from tests.production.forked import Node
from tests.production.scraping import METRICS_TOKEN


@pytest.fixture
def settings(settings):
    return {"metrics_token": METRICS_TOKEN} | settings


@pytest.fixture
def spawn(settings, stack):
    """Starts `antiphon serve`, with further settings. It must end with no error in its log."""

    def check(node):
        assert " error " not in node.output, node.output

    def start(**more):
        node = Node(**settings | more)
        stack.callback(check, node)
        return stack.enter_context(node)

    return start


@pytest.fixture
def node(spawn):
    return spawn()
