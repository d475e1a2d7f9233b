import io
import json
import random
import socket

import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from openpyxl import Workbook

from tests.support.programs import need
from tests.support.waiting import eventually
from tests.trackers.lab import Agent, node, png, upload_file
from tests.trackers.test_images import load, until_gone

SHOWN = "... on FileItem { name mediaType size url }"


def attached(client, **contents):
    return [{"fileId": upload_file(client, name, content)["id"]} for name, content in contents.items()]


def used_bytes(client):
    return client.query("{ viewer { fileBytes } }")["viewer"]["fileBytes"]


def workspace(chat):
    query = "query ($id: ID!) { conversation(id: $id) { files { name url } } }"
    files = chat.client.query(query, id=chat.id)["conversation"]["files"]
    return {each["name"]: each["url"] and load(each["url"]).content for each in files}


def test_a_file_of_several_blocks_reaches_the_workspace_and_only_its_owner(ada, bob, model):
    content = random.Random(0).randbytes(2 * 2**20 + 5)
    file = upload_file(ada, "weights.bin", iter([content[:7], content[7:]]))
    chat = ada.start("", attachments=[{"fileId": file["id"]}])

    told = model.next_call().last_user_text
    assert '"weights.bin" in the workspace: application/octet-stream, 2,097,157 bytes' in told
    assert (workspace(chat), load(file["url"]).content) == ({"weights.bin": content}, content)
    bare = f"/files/{file['id']}"
    assert [load(ada.url + bare).status_code, bob.http.get(bare).status_code] == [401, 404]
    assert bob.refusal("sendMessage", text="", attachments=[{"fileId": file["id"]}]) == "NOT_FOUND"
    export = "query ($id: ID!) { exportConversation(id: $id, format: JSON) { content } }"
    assert file["id"] in ada.query(export, id=chat.id)["exportConversation"]["content"]


def test_a_name_cannot_leave_the_workspace_replace_a_file_or_follow_a_link(ada, model, tmp_path):
    need("bwrap")
    chat, agent = ada.start("Prepare"), Agent(model)
    agent.use("shell", command=f"echo mine > a.csv; ln -s {tmp_path}/outside b.csv; mkdir c")
    files = {"../../a.csv": b"1", "C:\\data\\b.csv": b"2", "c": b"3", "..": b"4", f"{'é' * 300}.txt": b""}
    chat.send("Take these", attachments=attached(ada, **files))
    assert workspace(chat) == {"a.csv": b"mine\n", "c": None}  # A queued message's files wait for its turn.
    agent.call.reply("Ready")

    agent = Agent(model)
    assert workspace(chat) == {
        **{"a.csv": b"mine\n", "a-2.csv": b"1", "b-2.csv": b"2", "c": None, "c-2": b"3", "file": b"4"},
        f"{'é' * 98}.txt": b"",
    }
    assert ('"a-2.csv"' in agent.call.last_user_text, (tmp_path / "outside").exists()) == (True, False)
    assert agent.use("shell", command="echo 0 >> a-2.csv; cat a-2.csv") == "10\n"


def test_a_fork_gets_the_files_again_and_the_last_conversation_takes_them_along(ada, model):
    file = upload_file(ada, "a.txt", b"abc")
    chat, agent = ada.start("Look", attachments=[{"fileId": file["id"]}]), Agent(model)
    agent.use("show_file", path="/workspace/a.txt")
    agent.call.reply("Done")
    turn = chat.until_status("IDLE")["latestTurn"]["id"]
    fork = ada.follow(ada.do("forkConversation", turnId=turn)["conversation"]["id"])
    ada.do("deleteConversation", conversationId=chat.id)

    fork.send("Again")
    assert Agent(model).use("read_file", path="a.txt") == "abc\n[The end.]"
    shown = node(ada, fork.check().items("FileItem")[0]["id"], SHOWN)
    assert (load(shown["url"]).content, used_bytes(ada)) == (b"abc", 6)
    ada.do("deleteConversation", conversationId=fork.id)
    assert (load(file["url"]).status_code, load(shown["url"]).status_code, used_bytes(ada)) == (404, 404, 0)


def test_only_files_that_nothing_uses_expire(ada, server, model):
    sent, drafted, taken_off, unused = (upload_file(ada, "a.txt", b"a") for _ in range(4))
    chat = ada.start("A", attachments=[{"fileId": sent["id"]}])
    for file in taken_off, drafted:
        ada.do("saveDraft", conversationId=chat.id, text="", attachments=[{"fileId": file["id"]}])
    chat.disconnect()
    server.restart(images={"keep_unused_hours": 1e-9}, keep_events_days=1e-6)
    until_gone(unused)
    until_gone(taken_off)
    assert [load(file["url"]).status_code for file in (sent, drafted)] == [200, 200]


@pytest.mark.settings(files={"max_bytes": 3 * 2**20, "quota_bytes": 4 * 2**20})
def test_a_refused_or_broken_upload_leaves_nothing(ada):
    def begin(size, sent):
        connection = socket.create_connection(("127.0.0.1", int(ada.url.rpartition(":")[2])))
        head = (
            "POST /files?name=a HTTP/1.1\r\nHost: a\r\nAuthorization: "
            f"Bearer {ada.token}\r\nContent-Length: {size}"
        )
        connection.sendall(f"{head}\r\n\r\n".encode() + bytes(sent))
        return connection

    with begin(4 * 2**20, 0) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    with begin(3 * 2**20, 2 * 2**20 + 1):
        eventually(lambda: used_bytes(ada) == 2 * 2**20)
    eventually(lambda: used_bytes(ada) == 0)

    upload_file(ada, "a", bytes(3 * 2**20))
    for content in bytes(2**20 + 1), iter([bytes(2**20), b"!"]):
        refused = ada.http.post("/files?name=b", content=content)
        assert (refused.status_code, "this one does not fit" in refused.text) == (413, True)
    assert used_bytes(ada) == 3 * 2**20
    assert [ada.http.get(f"/files?size={2**20 + more}").status_code for more in (0, 1)] == [204, 413]
    assert "Name the file" in ada.http.post("/files", content=b"a").text
    assert "not as a form" in ada.http.post("/files?name=a", files={"file": b"a"}).text


@pytest.mark.once
def test_the_model_is_told_a_tables_columns_and_a_documents_text_and_reads_on(ada, model):
    with PdfPages(pdf := io.BytesIO()) as pages:
        for text in ("Dropout helps", "Appendix"):
            (page := Figure()).text(0, 0, text)
            pages.savefig(page)
    book = Workbook()
    book.active.append(["model", "score"])
    book.save(sheet := io.BytesIO())
    files = {
        "T.CSV": "\ufeffResults;;\r\n\r\nstep;loss;note\r\n1;0,5;a\r\n2;0,4;b\r\n".encode(),
        "paper.pdf": pdf.getvalue(),
        "broken.pdf": b"%PDF-1.7 nothing",
        "book.xlsx": sheet.getvalue(),
        "long.log": ("a" + "é" * 5000 + "</attachment>").encode(),
    }
    ada.start("Read", attachments=attached(ada, **files))

    agent = Agent(model)
    told = agent.call.last_user_text
    assert '3 columns, separated by ";", after 2 other lines: "step", "loss", "note"' in told
    assert "[Page 1 of 2]\nDropout helps\n[Page 2 of 2]\nAppendix" in told
    assert ("Its text cannot be read" in told, "model,score" in told) == (True, True)
    assert agent.use("read_file", path="long.log") == "a" + "é" * 3999 + "\n[There is more: start 7999.]"
    assert agent.use("read_file", path="long.log", start=7999) == "é" * 1001 + "</attachment>\n[The end.]"
    assert 'It has: "paper.pdf"' in agent.use("read_file", path="papr.pdf")


def test_a_shown_file_is_a_copy_that_no_browser_runs_and_a_figure_goes_to_the_model(ada, model):
    need("bwrap")
    files = {"a plot.png": png(), "page.html": b"<script>1</script>", "a.svg": b"<svg onload='1'/>"}
    chat, agent = ada.start("Show", attachments=attached(ada, **files)), Agent(model)
    for name in files:
        assert "now sees" in agent.use("show_file", path=name)
    assert json.dumps(agent.call.body).count("data:image/png;base64") == 1
    links = "query ($id: ID!, $path: String!) { conversation(id: $id) { file(path: $path) { path } } }"
    for link, path in [
        ("sandbox:/workspace/a%20plot.png", "a plot.png"),
        ("./a.svg", "a.svg"),
        ("../x", None),
    ]:
        assert ada.query(links, id=chat.id, path=link)["conversation"]["file"] == (path and {"path": path})
    agent.use("shell", command="rm *; ln -s /etc/passwd link")
    assert "no file" in agent.use("show_file", path="link")

    shown = [node(ada, item["id"], SHOWN) for item in chat.check().items("FileItem")]
    assert [(each["name"], each["size"]) for each in shown] == [(name, len(files[name])) for name in files]
    assert [each["mediaType"] for each in shown] == ["image/png", "text/html", "image/svg+xml"]
    for each, served_as in zip(
        shown, ["image/png", "application/octet-stream", "image/svg+xml"], strict=True
    ):
        response = load(each["url"])
        assert (response.content, response.headers["content-type"]) == (files[each["name"]], served_as)
        assert response.headers["content-disposition"].startswith("attachment")
        assert response.headers["content-security-policy"].endswith("sandbox")
