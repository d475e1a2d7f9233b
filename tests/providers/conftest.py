import asyncio
from contextlib import ExitStack

import pytest

from tests.providers.driving import KEY, PROVIDERS, Driver
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def server(provider, monkeypatch):
    _, wire, url_variable, key_variable = PROVIDERS[provider]
    with ScriptedModel(wire=wire) as server:
        if url_variable:
            monkeypatch.setenv(url_variable, server.url)
            monkeypatch.setenv(key_variable, KEY)
        yield server


@pytest.fixture
def drive(tmp_path):
    """Opens a model from settings, on an event loop that lasts as long as the test."""
    with asyncio.Runner() as runner, ExitStack() as stack:
        yield lambda cache_dir=tmp_path, **settings: stack.enter_context(
            Driver(runner, cache_dir, **settings)
        )


@pytest.fixture
def connect(provider, server, drive):
    """Opens the provider's model, pointed at the scripted server."""
    where = {"url": server.url, "api_key": KEY} if provider == "compatible" else {}
    return lambda **settings: drive(
        **{"name": PROVIDERS[provider][0], "retry_seconds": 0, **where, **settings}
    )


@pytest.fixture
def model(connect):
    return connect()
