import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import platformdirs
import psutil
import pytest

from antiphon.agent.local.actions import TOOL_NAMES, action_schema
from antiphon.agent.model import ModelError
from antiphon.agent.prompt import ToolSpec, UserEntry
from tests.providers.driving import as_entry, text_in

CACHE = platformdirs.user_cache_path("antiphon")
TOOLS = [ToolSpec(name, name, {"type": "object"}) for name in TOOL_NAMES]


@pytest.mark.long
def test_the_demonstration_model_chats_and_drives_tools(drive):
    local = drive(cache_dir=CACHE, options={"temperature": 0})

    def ask(*entries):
        return local.ask(*entries, tools=TOOLS, max_tokens=24)

    assert "Paris" in text_in(ask(UserEntry("What is the capital of France?")))

    order = UserEntry('Run the command: echo "$((6 * 7))"')
    steps = ask(order)
    (call,) = steps[-1].tool_requests
    assert (call.name, json.loads(call.arguments)) == ("shell", {"command": 'echo "$((6 * 7))"'})
    answer = ask(order, as_entry(steps, result="42"))
    assert "42" in text_in(answer)
    assert not answer[-1].tool_requests

    (call,) = ask(UserEntry("Request network access to pkg.example"))[-1].tool_requests
    assert (call.name, json.loads(call.arguments)["domains"]) == ("request_network_access", ["pkg.example"])
    assert local.model.can_call("ask_user")
    assert not local.model.can_call("draw_chart")


HOLD_OPEN = """
import asyncio, pathlib, sys
from antiphon.agent.local.process import run_worker
from antiphon.settings.model import DEMONSTRATION_MODEL

async def main():
    source, cache = DEMONSTRATION_MODEL.removeprefix("local:"), pathlib.Path(sys.argv[1])
    async with run_worker(source, cache_dir=cache, key="key", context_window=256) as (address, *_):
        print(address, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


def test_the_model_server_wants_its_key_and_ends_with_a_killed_parent():
    command = [sys.executable, "-c", HOLD_OPEN, CACHE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
        try:
            address = parent.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert httpx.post(f"{address}/v1/chat/completions", json={}, trust_env=False).status_code == 401
            (worker,) = psutil.Process(parent.pid).children()
        finally:
            parent.kill()

    def has_ended():
        # In a container with no init process, an orphan stays a zombie.
        return not psutil.wait_procs([worker], timeout=0.05)[1] or worker.as_dict()["status"] in (
            "zombie",
            None,
        )

    assert any(has_ended() for _ in range(600))


@pytest.mark.parametrize(
    "message",
    [
        "Hello!",
        "How do I run a marathon?",
        "What is https://pkg.example/x?",
        "Get me a joke",
        "Run 12 has a spike",
    ],
)
def test_ordinary_chat_puts_no_tool_in_question(message):
    assert action_schema(message, TOOL_NAMES) is None


def test_only_a_tool_on_offer_is_in_question():
    assert action_schema("Run the command: ls", TOOL_NAMES)
    assert action_schema("Run the command: ls", TOOL_NAMES - {"shell"}) is None


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)


def test_a_failed_download_says_what_to_do_and_leaves_no_model(drive, monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        with pytest.raises(ModelError, match=r"Could not download some/model .* Check the name"):
            drive(name="local:some/model")
        hub.shutdown()
    assert not list(tmp_path.rglob("*.gguf"))


def test_a_missing_or_broken_file_is_named(drive, tmp_path):
    path = tmp_path / "mine.gguf"
    with pytest.raises(ModelError, match="neither a file nor"):
        drive(name=f"local:{path}")
    path.write_text("Not a model")
    with pytest.raises(ModelError, match=r"could not load .*mine\.gguf"):
        drive(name=f"local:{path}")
