"""Run these with `scripts/test tests/model_servers --real-servers`. They need micromamba."""

import pytest

from tests.model_servers.programs import WINDOW, llama_server, ollama

pytestmark = [pytest.mark.real_servers, pytest.mark.once]

# A model this small calls a tool only when it is shown exactly how.
PROMPT = """To look up a word, reply with only a tool call.
User: Look up cat
Assistant: <tool_call>{"name": "search_memories", "arguments": {"query": "cat"}}</tool_call>
User: Look up river
Assistant: <tool_call>{"name": "search_memories", "arguments": {"query": "river"}}</tool_call>
When the tool has answered, say what it answered, in words."""


@pytest.fixture(params=[llama_server, ollama])
def settings(request, place, stack, tmp_path):
    url = stack.enter_context(request.param(tmp_path))
    model = {"name": "smol", "url": url, "options": {"temperature": 0, "max_tokens": 40}}
    agent = {"prompt": PROMPT, "tools": ["search_memories"]}
    return place | {"models": {"default": model}, "agents": {"default": agent}, "limits": {"turn_steps": 4}}


def test_a_conversation_with_a_tool_call_and_more_text_than_the_window_holds(ada):
    chat = ada.start()
    chat.socket.patience = 400
    chat.do("renameConversation", title="No title is needed")

    chat.send("Look up gecko")
    first, *_ = chat.until_status("IDLE").items("ToolCall")
    assert (first["name"], first["status"], first["text"]) == (
        "search_memories",
        "COMPLETED",
        "No memory matches.",
    )
    assert "gecko" in first["arguments"]
    assert chat.items("AgentMessage")

    chat.send(f"{'Some filler. ' * 3_000} Say hello.")
    assert [(turn["status"], turn["error"]) for turn in chat.until_status("IDLE").turns] == [
        ("COMPLETED", None)
    ] * 2
    window = ada.query(
        "query ($id: ID!) { conversation(id: $id) { contextWindow { size used } } }", id=chat.id
    )
    assert (
        window["conversation"]["contextWindow"]["used"]
        < window["conversation"]["contextWindow"]["size"]
        == WINDOW
    )
