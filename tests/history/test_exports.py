import json

import pytest
from markdown_it import MarkdownIt

EXPORT = """query ($id: ID!, $format: ExportFormat!) {
    exportConversation(id: $id, format: $format) { filename mediaType content }
}"""
QUESTION = "# Is <img src=x> *safe*?"


@pytest.fixture
def chat(ada, model):
    chat = ada.start(QUESTION)
    call = model.next_call()
    call.use_tool("search_memories", {"query": "```"})
    call.finish()
    model.next_call().reply("**No**: <script>x</script> and `<b>`\n```html\n<i>left open")
    chat.until_status("IDLE").do("renameConversation", title="../Safe <html>?")
    return chat


def test_a_markdown_export_keeps_text_as_text(ada, bob, chat):
    export = ada.query(EXPORT, id=chat.id, format="MARKDOWN")["exportConversation"]

    html = MarkdownIt().render(export["content"])
    assert (export["filename"], export["mediaType"]) == ("conversation-Safe-html.md", "text/markdown")
    assert "<p># Is &lt;img src=x&gt; *safe*?</p>" in html
    assert "<strong>No</strong>: &lt;script&gt;x&lt;/script&gt; and <code>&lt;b&gt;</code>" in html
    assert '<code class="language-html">&lt;i&gt;left open\n</code>' in html
    assert bob.query(EXPORT, id=chat.id, format="MARKDOWN") == {"exportConversation": None}


def test_a_json_export_has_every_item(ada, chat):
    export = json.loads(ada.query(EXPORT, id=chat.id, format="JSON")["exportConversation"]["content"])

    assert [(item["id"], item["text"]) for item in export["items"]] == [
        (item["id"], item["text"]) for item in chat.items()
    ]
    assert (export["items"][1]["name"], export["turns"][0]["status"]) == ("search_memories", "COMPLETED")


def test_feedback_is_exported_with_its_prompt_and_reply_until_it_is_taken_back(server, ada, chat):
    turn_id = chat["latestTurn"]["id"]
    ada.do("rateTurn", turnId=turn_id, rating="UP")
    ada.do("rateTurn", turnId=turn_id, rating="DOWN", comment="Too\nshort")
    assert chat.check().turns[0]["feedback"] == {"rating": "DOWN", "comment": "Too\nshort"}
    assert ada.refusal("rateTurn", turnId=turn_id, comment="No rating") == "INVALID"

    [rated] = map(json.loads, server.command("feedback", "export").stdout.splitlines())

    assert (rated["rating"], rated["comment"], rated["prompt"], rated["reply"]) == (
        "DOWN",
        "Too\nshort",
        *chat.said,
    )
    assert ada.do("rateTurn", turnId=turn_id, rating=None)["turn"]["feedback"] is None
    done = server.command("feedback", "export")
    assert (done.returncode, done.stdout) == (0, "")
