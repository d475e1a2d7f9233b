import pytest

from tests.ingest.scripts import Scripts, walled_in
from tests.trackers.lab import Lab


@pytest.fixture
def scripts(ada, tmp_path, stack):
    return Scripts(ada, tmp_path, stack.enter_context(walled_in()))


@pytest.fixture
def lab(ada):
    return Lab(ada)
