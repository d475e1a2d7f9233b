import pytest


@pytest.fixture
def admin(server):
    return server.client(token=server.token("root", is_admin=True))
