import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.postgres import free_port
from tests.support.waiting import eventually

COMMAND = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
AGENTS = {"default": {"mcp": ["lab"]}}
pytestmark = pytest.mark.once


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def results(model, call, *calls):
    """The model's next request, after it made these calls."""
    for name, arguments in calls:
        call.use_tool(name, arguments)
    call.finish()
    call = model.next_call()
    return call, call.tool_results[-len(calls) :]


def test_an_agent_calls_a_stdio_servers_tools_and_a_crash_fails_only_that_call(serve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the server's own")
    ada = serve(agents=AGENTS, mcp={"lab": {"command": COMMAND, "env": {"LAB_KEY": "given"}}}).client()
    chat = ada.start("Go")
    call = model.next_call()
    [read] = [name for name in call.tool_names if name.startswith("lab__env_read_")]

    call, (given, hidden, bad, crashed, added) = results(
        model,
        call,
        (read, {"name": "LAB_KEY"}),
        (read, {"name": "OPENAI_API_KEY"}),
        ("lab__add", {"a": "x"}),
        ("lab__crash", {}),
        ("lab__add", {"a": 2, "b": 3}),
    )

    assert (given, hidden, "add" in bad, "may have had effects" in crashed, added) == (
        "given",
        "unset",
        True,
        True,
        "5",
    )
    statuses = [item["status"] for item in chat.check().items("ToolCall")]
    assert statuses == ["COMPLETED", "COMPLETED", "FAILED", "FAILED", "COMPLETED"]
    ada.start("Go", agentId=ada.do("createAgent", name="Mine")["agent"]["id"])
    assert "lab__add" not in model.next_call().tool_names


def test_an_http_server_that_hangs_or_goes_down_fails_only_that_call(serve, model, stack):
    port = free_port()
    process = stack.enter_context(subprocess.Popen([*COMMAND, str(port)]))
    stack.callback(process.kill)
    eventually(lambda: is_listening(port))
    chat = (
        serve(agents=AGENTS, mcp={"lab": {"url": f"http://127.0.0.1:{port}/mcp", "timeout_seconds": 4}})
        .client()
        .start("Go")
    )

    call, (hung, added) = results(model, model.next_call(), ("lab__hang", {}), ("lab__add", {"a": 1, "b": 1}))
    process.kill()
    process.wait()
    call, down = results(model, call, ("lab__add", {"a": 1, "b": 1}), ("lab__add", {"a": 1, "b": 1}))
    call.reply("Done")

    assert ("no answer in 4 s" in hung, added, ["lab" in text for text in down]) == (True, "2", [True, True])
    assert chat.until_status("IDLE")["latestTurn"]["status"] == "COMPLETED"


def test_a_server_that_never_starts_stops_no_turn(serve, echo):
    ada = serve(agents=AGENTS, mcp={"lab": {"command": ["no-such-program"]}}).client()

    assert ada.start("A").until_status("IDLE").said == ["A", "Re: A"]


def test_a_marked_tool_runs_only_when_the_user_approves_that_call(serve, model):
    server = serve(agents=AGENTS, mcp={"lab": {"command": COMMAND, "needs_approval": ["delete_*"]}})
    ada = server.client()
    chat = ada.start("Go")
    call = model.next_call()
    for name in ("kept", "doomed"):
        call.use_tool("lab__delete_run", {"name": name})
    call.finish()

    first = chat.until_status("AWAITING_INPUT").request["id"]
    assert ada.do("rejectToolCall", approvalId=first)["approval"]["decision"] == "REJECTED"
    assert ada.refusal("approveToolCall", approvalId=first) == "ALREADY_RESOLVED"
    second = chat.until_status("AWAITING_INPUT").request["id"]
    server.restart()
    ada.do("approveToolCall", approvalId=second)

    assert model.next_call().tool_results == [
        "The user rejected this call, so it did not run.",
        "Deleted so far: doomed",
    ]


def test_an_http_server_is_told_who_calls_only_if_the_operator_turns_that_on(serve, model, stack):
    port = free_port()
    process = stack.enter_context(subprocess.Popen([*COMMAND, str(port)]))
    stack.callback(process.kill)
    eventually(lambda: is_listening(port))
    url = f"http://127.0.0.1:{port}/mcp"
    server = serve(
        agents={"default": {"mcp": ["told", "untold"]}},
        mcp={"told": {"url": url, "caller_headers": True}, "untold": {"url": url}},
    )

    for name, encoded in (("Zoë: 東", "Zo%C3%AB%3A%20%E6%9D%B1"), ("bob@team.test", "bob@team.test")):
        user = server.client(name)
        chat, user_id = user.start("Go"), user.query("{ viewer { id } }")["viewer"]["id"]
        _, (told, untold) = results(model, model.next_call(), ("told__whoami", {}), ("untold__whoami", {}))
        assert set(told.split()) == {
            f"x-antiphon-user={encoded}",
            f"x-antiphon-user-id={user_id}",
            f"x-antiphon-conversation-id={chat.id}",
        }
        assert "antiphon" not in untold
