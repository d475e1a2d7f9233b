import httpx
import psutil
import pytest

from tests.support.programs import need
from tests.support.waiting import eventually

FILES = """query ($id: ID!, $directory: String! = "") {
    conversation(id: $id) { files(directory: $directory) { name path isDirectory size url } }
}"""


@pytest.fixture(autouse=True)
def bubblewrap():
    need("bwrap")


@pytest.mark.once
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_pip_is_refused_then_granted_then_revoked(ada, agent, sites, scheme):
    for package in ("first", "second"):
        sites.pkg.publish(package)
    pip = f"pip install --retries 0 --index-url {scheme}://pkg.test/simple/" + " --trusted-host pkg.test" * (
        scheme == "http"
    )

    refused = agent.use("shell", command=f"{pip} first")
    assert ("pkg.test" in refused, "request_network_access" in refused, sites.pkg.requests) == (
        True,
        True,
        [],
    )
    ada.do(
        "grantNetworkAccess", requestId=agent.ask_for("pkg.test", "other.test")["id"], domains=["pkg.test"]
    )
    agent.result()
    assert "Successfully installed first" in agent.use("shell", command=f"{pip} first")
    agent.finish().do("revokeNetworkAccess", domains=["pkg.test"])

    assert "request_network_access" in agent.use("shell", command=f"{pip} second")
    assert agent.use("shell", command="first") == "Hello from first\n"
    assert [call["status"] for call in agent.chat.check().items("ToolCall") if call["name"] == "shell"] == [
        *("FAILED", "COMPLETED", "FAILED", "COMPLETED")
    ]


def test_a_grant_is_no_way_round_the_gate(agent, sites):
    agent.be_granted("pkg.test")
    direct = f"python -c \"import socket; socket.create_connection(('127.0.0.1', {sites.pkg.ports[80]}))\""

    assert "ConnectionRefusedError" in agent.use("shell", command=direct)
    assert "Welcome" not in agent.use(
        "shell", command=f"{need('curl')} -sS -H 'Host: other.test' http://pkg.test/"
    )
    assert sites.pkg.requests == sites.other.requests == []


def test_output_streams_and_a_stop_ends_a_detached_grandchild(agent, model):
    agent.begin("shell", command="(setsid sleep 86399 &); echo started; sleep 86398")
    agent.chat.until_said("started\n")
    sleepers = eventually(
        lambda: [
            each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "86399"]
        ]
    )

    [call] = agent.chat.stop().items("ToolCall")

    assert (call["status"], call["text"]) == ("INTERRUPTED", "started\n")
    agent.chat.send("Again")
    assert "may have had effects" in model.next_call().tool_results[0]
    assert psutil.wait_procs(sleepers, timeout=30)[1] == []


def test_the_model_reads_long_output_cut_in_the_middle_and_unstorable_output_is_kept_safely(agent):
    read = agent.use("shell", command=r"printf 'first\0\377\n'; seq 30000; echo last")

    assert (
        read.startswith("first\ufffd\ufffd\n"),
        "cut from the middle" in read,
        read.endswith("last\n"),
    ) == (True,) * 3
    assert "\n15000\n" in agent.chat.check().items("ToolCall")[0]["text"]


def test_the_owner_lists_and_downloads_files_until_the_conversation_is_deleted(ada, bob, agent, place):
    command = "mkdir out; echo '<script>' > 'out/é ?#%.html'; ln -s /etc/passwd leak; ln -s / root"
    agent.use("shell", command=command)
    conversation = agent.chat.id

    [folder] = ada.query(FILES, id=conversation)["conversation"]["files"]
    [file] = ada.query(FILES, id=conversation, directory=folder["path"])["conversation"]["files"]

    assert (folder["isDirectory"], file["name"], file["size"]) == (True, "é ?#%.html", 9)
    response = httpx.get(file["url"], trust_env=False)
    assert (response.text, response.headers["content-type"]) == ("<script>\n", "application/octet-stream")
    assert response.headers["content-disposition"].startswith("attachment")
    unsigned = file["url"].partition("?")[0]
    assert [client.get(unsigned).status_code for client in (ada.http, bob.http, httpx)] == [200, 404, 401]
    assert (
        httpx.get(f"{ada.url}/files/{conversation}/leak?{file['url'].partition('?')[2]}").status_code == 401
    )
    for path in ("leak", "root/etc/passwd", "..%2F..%2F..%2Fantiphon.db", "out", "%00"):
        assert ada.http.get(f"/files/{conversation}/{path}").status_code == 404
    assert ada.query(FILES, id=conversation, directory="root")["conversation"]["files"] is None
    agent.begin("shell", command="echo running; sleep 86398")
    agent.chat.until_said("running\n")
    agent.chat.do("deleteConversation")
    assert httpx.get(file["url"], trust_env=False).status_code == 404
    eventually(lambda: not any((place["data_dir"] / "workspaces").iterdir()))


@pytest.mark.once
def test_without_bubblewrap_there_is_no_shell_and_fetching_is_still_gated(
    serve, model, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path))
    serve().client().start("Go")

    call = model.next_call()
    assert "shell" not in call.tool_names
    call.use_tool("shell", {"command": "echo hi"})
    call.use_tool("fetch_url", {"url": "http://docs.test/"})
    call.use_tool("fetch_url", {"url": "http://pkg.test/"})
    call.finish()

    shell, allowed, refused = model.next_call().tool_results
    assert ("no such tool" in shell, "Welcome" in allowed, "Welcome" in refused) == (True, True, False)
