import pytest

from tests.support.mlflow_server import filled_mlflow_server
from tests.trackers.lab import Lab


@pytest.fixture(scope="session")
def mlflow(tmp_path_factory):
    with filled_mlflow_server(tmp_path_factory.mktemp("mlflow")) as server:
        yield server


@pytest.fixture
def lab(ada):
    return Lab(ada)
