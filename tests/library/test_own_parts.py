"""A host's own model, tracker and Tortoise models."""

from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime

import pytest
import strawberry
from fastapi import FastAPI
from pydantic_ai.messages import ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from tortoise import Model, fields, timezone
from tortoise.contrib.fastapi import RegisterTortoise
from tortoise.transactions import in_transaction

from antiphon.trackers.values import Page, Run, RunState
from tests.library.hosts import HostThread

RUNS = "query ($id: ID!) { runs(projectId: $id) { nodes { name } } }"


@pytest.mark.once
def test_a_pydantic_ai_model_answers_and_calls_tools(host):
    async def respond(messages, info):
        last = messages[-1].parts[-1]
        if isinstance(last, ToolReturnPart):
            yield "It is "
            yield last.content
        elif "fail" in str(last.content):
            raise RuntimeError("Out of order")
        else:
            yield {0: DeltaToolCall("add", '{"a": 2, "b": 3}')} if info.function_tools else "A title"

    def add(a: int, b: int) -> int:
        """Add."""
        return a + b

    ada = host(model=FunctionModel(stream_function=respond, model_name="ours"), tools=[add]).client()
    chat = ada.start("Add").until_status("IDLE")
    assert chat.said == ["Add", "It is 5"]
    assert ada.query("{ models { name } }")["models"] == [{"name": "ours"}]
    chat.send("Now fail")
    assert "Out of order" in chat.until_status("IDLE")["latestTurn"]["error"]


class OneRun:
    async def runs(self, first, after=None):
        return Page([Run("k", "theirs", RunState.FINISHED, datetime(2026, 1, 1, tzinfo=UTC))])


@pytest.mark.once
@pytest.mark.parametrize(
    ("tracker", "bobs"),
    [
        (OneRun(), [{"name": "theirs"}]),
        (lambda project: OneRun() if project.owner_name == "ada" else None, []),
    ],
)
def test_projects_read_the_hosts_tracker_and_never_write_to_it(host, tracker, bobs):
    server = host(tracker=tracker)
    ada, bob = server.client("ada"), server.client("bob")
    hers, his = (user.do("createProject", name="P")["project"]["id"] for user in (ada, bob))

    assert ada.query(RUNS, id=hers)["runs"]["nodes"] == [{"name": "theirs"}]
    assert bob.query(RUNS, id=his)["runs"]["nodes"] == bobs
    assert ada.refusal("startRun", projectId=hers, name="new") == "INVALID"


class Project(Model):
    """The host's, with the name of one of our tables."""

    id = fields.IntField(primary_key=True)
    label = fields.TextField()


class ToDefault:
    calls = 0

    def db_for_write(self, model):
        ToDefault.calls += 1
        return "default"


@strawberry.type
class Query:
    @strawberry.field
    async def labels(self) -> list[str]:
        return [project.label for project in await Project.all()]


@pytest.mark.parametrize("host_starts_first", [True, False])
def test_it_lives_beside_the_hosts_own_tortoise(make, place, stack, model, monkeypatch, host_starts_first):
    async def add_label(label: str) -> None:
        """Add a label."""
        async with in_transaction():
            await Project.create(label=label)

    async def authenticate(request, token):
        return None if await Project.exists(label="closed") else "ada"

    config = {
        "connections": {"default": "sqlite://:memory:"},
        "apps": {"models": {"models": [__name__]}},
        "use_tz": False,
        "timezone": "Asia/Tokyo",
        "routers": [ToDefault],
    }
    for name in ("USE_TZ", "TIMEZONE"):  # Where Tortoise keeps them.
        monkeypatch.setenv(name, "")
    antiphon = make(tools=[add_label], authenticate=authenticate, query=Query)

    @asynccontextmanager
    async def lifespan(app):
        parts = [RegisterTortoise(app, config, generate_schemas=True), antiphon.lifespan()]
        async with AsyncExitStack() as opened:
            for part in parts if host_starts_first else parts[::-1]:
                await opened.enter_async_context(part)
            yield

    app = FastAPI(lifespan=lifespan)
    app.mount("/ai", antiphon)
    ada, routed = stack.enter_context(HostThread(app, place, "/ai")).client(), ToDefault.calls

    chat = ada.start("Go", projectId=ada.do("createProject", name="Ours")["project"]["id"])
    call = model.next_call()
    call.use_tool("add_label", {"label": "theirs"})
    call.finish()
    model.next_call().reply("Done")

    assert chat.until_status("IDLE")["lastActivityAt"].endswith("+00:00")
    assert ada.query("{ labels projects { nodes { name } } }") == {
        "labels": ["theirs"],
        "projects": {"nodes": [{"name": "Ours"}]},
    }
    assert (timezone.get_timezone(), timezone.get_use_tz(), ToDefault.calls) == (
        "Asia/Tokyo",
        False,
        routed + 1,
    )
