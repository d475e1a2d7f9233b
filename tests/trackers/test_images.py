import base64
import io
import json
import time

import httpx
import pytest
from PIL import Image

from tests.support.client import NO_TLS, WAIT_SECONDS
from tests.trackers.lab import node, png, upload


def load(url):
    """As an `<img>` tag does, with no header."""
    return httpx.get(url, trust_env=False, verify=NO_TLS)


def until_gone(image):
    """Expiry sends no event."""
    deadline = time.monotonic() + WAIT_SECONDS
    while load(image["url"]).status_code != 404:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_image_reaches_the_model_scaled_and_its_owners_img_tag(ada, bob, model):
    image = upload(ada, png(size=(3136, 200)))
    message = ada.do("sendMessage", text="", attachments=[{"imageId": image["id"]}])["message"]
    selection = "... on UserMessage { attachments { label ... on ImageAttachment { url width height } } }"
    [attachment] = node(ada, message["id"], selection)["attachments"]

    assert (attachment["label"], attachment["width"], attachment["height"]) == ("plot.png", 1568, 100)
    shown = load(attachment["url"])
    assert (shown.headers["content-type"], Image.open(io.BytesIO(shown.content)).size) == (
        "image/png",
        (1568, 100),
    )
    assert base64.b64encode(shown.content).decode() in json.dumps(model.next_call().body)

    bare = attachment["url"].partition("?")[0]
    assert [load(bare).status_code, bob.http.get(bare).status_code, ada.http.get(bare).status_code] == [
        401,
        404,
        200,
    ]
    assert bob.refusal("sendMessage", text="", attachments=[{"imageId": image["id"]}]) == "NOT_FOUND"


@pytest.mark.settings(images={"max_bytes": 5000, "max_pixels": 10_000, "max_unused": 2})
def test_an_upload_is_refused_with_the_cause(ada, server):
    def refusal(**request):
        response = ada.http.post("/images", **request)
        return response.status_code, response.json()["errors"][0]["message"]

    assert refusal(content=b"%PDF-1.7") == (400, "That is not a PNG, JPEG, WebP, GIF or HEIC image.")
    assert refusal(content=bytes(5001)) == (413, "The request is larger than the limit of 5,000 bytes.")
    assert "more than 10,000 pixels" in refusal(content=png(size=(101, 100)))[1]
    assert "not as a form" in refusal(files={"image": png()})[1]
    assert server.client(token="wrong").http.post("/images", content=png()).status_code == 401

    first, _ = upload(ada), upload(ada)
    assert "2 of your uploads are unused" in refusal(content=png())[1]
    ada.do("addToDraft", attachments=[{"imageId": first["id"]}])
    assert upload(ada)["width"] == 40


def test_a_model_that_cannot_see_is_told_of_the_image_and_later_turns_work(ada, model):
    def blind(call):
        if "image_url" in json.dumps(call.body):
            call.fail(400, "This model does not support image input.")
        else:
            call.reply("I cannot see plot.png" if "plot.png" in call.last_user_text else "Hello")

    model.on_turn = blind
    chat = ada.start("Look", attachments=[{"imageId": upload(ada)["id"]}])
    chat.until_status("IDLE").send("Hi")
    chat.until_said("Hello")
    assert chat.said == ["Look", "I cannot see plot.png", "Hi", "Hello"]


def test_only_images_that_nothing_uses_expire(ada, server, model):
    sent, queued, drafted, taken_off, unused = (upload(ada) for _ in range(5))
    chat = ada.start("A", attachments=[{"imageId": sent["id"]}])
    chat.send("B", attachments=[{"imageId": queued["id"]}])
    for image in taken_off, drafted:
        ada.do("saveDraft", conversationId=chat.id, text="", attachments=[{"imageId": image["id"]}])
    chat.disconnect()

    server.restart(images={"keep_unused_hours": 1e-9}, keep_events_days=1e-6)

    until_gone(unused)
    until_gone(taken_off)
    assert [load(image["url"]).status_code for image in (sent, queued, drafted)] == [200] * 3


def test_an_image_goes_with_the_last_conversation_that_has_it(ada, echo):
    image = upload(ada)
    first, second = (ada.do("sendMessage", text="", attachments=[{"imageId": image["id"]}]) for _ in range(2))
    ada.do("deleteConversation", conversationId=first["conversation"]["id"])
    assert load(image["url"]).status_code == 200
    ada.do("deleteConversation", conversationId=second["conversation"]["id"])
    assert load(image["url"]).status_code == 404
