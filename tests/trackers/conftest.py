import pytest

from tests.support.mlflow_server import filled_mlflow_server


@pytest.fixture(scope="session")
def mlflow(tmp_path_factory):
    with filled_mlflow_server(tmp_path_factory.mktemp("mlflow")) as server:
        yield server


def pytest_configure(config):
    config.addinivalue_line("markers", "once: does not depend on the database, so one run of it is enough")
