import pytest

from tests.trackers.lab import Agent, Lab


@pytest.fixture
def lab(ada):
    return Lab(ada)


@pytest.fixture
def chat(ada, lab):
    return ada.start("Look into it", projectId=lab.id)


@pytest.fixture
def agent(chat, model):
    return Agent(model)
