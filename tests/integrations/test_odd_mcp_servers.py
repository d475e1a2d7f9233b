import json
from base64 import b64encode

import pytest

from tests.integrations.odd_mcp_server import OddMcpServer
from tests.production.forked import antiphon
from tests.support.storage import sql
from tests.trackers.lab import Agent, png

pytestmark = pytest.mark.once


@pytest.fixture
def odd(stack):
    return stack.enter_context(OddMcpServer())


@pytest.fixture
def settings(settings, odd):
    return settings | {"agents": {"default": {"mcp": ["odd"]}}, "mcp": {"odd": {"url": odd.url}}}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize("status", [404, 400])
def test_a_lost_session_is_replaced_and_the_call_runs_once(ada, model, odd, status):
    ada.start("Go")
    agent = Agent(model)
    odd.lost_session_status = status
    for _ in range(2):
        odd.sessions.clear()
        assert agent.use("odd__count", result={"content": [text("Ran")]}) == "Ran"
    assert odd.calls == 2


def test_odd_schemas_are_repaired_and_only_the_tools_beyond_repair_are_left_out(ada, model, caplog):
    ada.start("Go")
    tools = [tool["function"] for tool in model.next_call().body["tools"]]
    offered = {
        tool["name"].removeprefix("odd__"): tool["parameters"] for tool in tools if "odd__" in tool["name"]
    }

    assert {
        name: (each["type"], each["properties"], each.get("required", [])) for name, each in offered.items()
    } == {
        "count": ("object", {}, []),
        "no_schema": ("object", {}, []),
        "bare_array": ("object", {"rows": {"type": "array", "items": {}}}, []),
        "either": ("object", {"name": {"type": "string"}, "number": {"type": "integer"}}, []),
        "old_draft": ("object", {"size": {"type": "integer", "exclusiveMinimum": 0}}, ["size"]),
    }
    assert "anyOf" not in offered["either"]
    log = " ".join(record.getMessage() for when in ("setup", "call") for record in caplog.get_records(when))
    assert "'dangling' of the MCP server odd is left out: its input schema refers to #/$defs/gone" in log


def test_the_doctor_names_each_tool_that_was_repaired_or_left_out(settings):
    done = antiphon("doctor", **settings)

    assert done.returncode == 1
    for line in "problem  MCP server odd: 5 tools", "'either' was repaired", "'not_an_object' is left out":
        assert line in done.stdout


def test_structured_content_is_given_unless_the_text_repeats_it(ada, model):
    chat = ada.start("Go")
    agent = Agent(model)

    for result, read in [
        ({"content": [text("Counted.")], "structuredContent": {"n": 36}}, 'Counted.\n{"n": 36}'),
        ({"content": [text('{"n":36}')], "structuredContent": {"n": 36}}, '{"n":36}'),
        ({"content": [text("Only text, despite the output schema")]}, "Only text, despite the output schema"),
    ]:
        assert agent.use("odd__count", result=result) == read
    assert {item["status"] for item in chat.check().items("ToolCall")} == {"COMPLETED"}


def test_an_image_in_a_result_reaches_the_model_in_a_fork_too_and_goes_with_its_conversations(
    ada, model, place
):
    def image(content):
        return {"type": "image", "mimeType": "image/png", "data": b64encode(content).decode()}

    chat = ada.start("Go")
    agent = Agent(model)
    result = agent.use("odd__count", result={"content": [image(png()), image(b"no picture")]})
    assert "An image was left out. That is not a PNG" in result
    assert json.dumps(agent.call.messages).count('image_url": {') == 1
    agent.call.reply("Seen")
    fork = ada.do("forkConversation", turnId=chat.until_status("IDLE")["latestTurn"]["id"])["conversation"][
        "id"
    ]

    ada.do("deleteConversation", conversationId=chat.id)
    ada.do("sendMessage", conversationId=fork, text="Again")

    assert json.dumps(model.next_call().messages).count('image_url": {') == 1
    ada.do("deleteConversation", conversationId=fork)
    assert sql(place, "SELECT id FROM image") == []
