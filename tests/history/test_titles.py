import pytest

LONG = "Why   does the\nloss spike " + "again " * 20
pytestmark = pytest.mark.settings(lease_seconds=2)
EXCERPT = "Why does the loss spike again again again again again again…"


@pytest.fixture(autouse=True)
def held_titles(model):
    model.on_plain = None


def titled(chat):
    chat.until(lambda: chat["titleSource"] != "GENERATING")
    return chat["title"], chat["titleSource"]


def test_the_first_message_gets_a_title_once_and_the_turn_does_not_wait_for_it(ada, model, echo):
    chat = ada.start()
    assert (chat["title"], chat["titleSource"]) == ("Untitled conversation", "UNTITLED")
    chat.send(LONG)
    call = model.next_plain_call()
    assert (chat.until_status("IDLE")["title"], chat["titleSource"]) == (EXCERPT, "GENERATING")
    assert call.last_user_text == LONG

    call.reply("Loss spikes")

    assert titled(chat) == ("Loss spikes", "GENERATED")
    chat.send("More")
    chat.until_status("IDLE")
    ada.start("Another conversation")
    assert model.next_plain_call().last_user_text == "Another conversation"


def test_a_title_loses_its_wrapping(ada, model):
    for reply, title in [
        ('<think>\nHmm\n</think>\n\n"Loss spikes"\nIt is about…', "Loss spikes"),
        ("Hmm</think>**Title:** « Pics de perte »", "Pics de perte"),
        ("「損失の急増」", "損失の急増"),
        ('"A" and then "B"', '"A" and then "B"'),
        ("```text\nLoss spikes\n```", "Loss spikes"),
        ("```Loss spikes```", "Loss spikes"),
        ('Here it is:\n```json\n{\n  "title": "Loss spikes",\n  "language": "en"\n}\n```', "Loss spikes"),
        ('["Loss spikes"]', "Loss spikes"),
        ("Sure! Here is a short title:\n\n**Loss spikes**", "Loss spikes"),
        ("Sure, here's a title for it: Loss spikes", "Loss spikes"),
        ("Happy to help.\nLoss spikes\nI hope it fits!", "Loss spikes"),
        ("Voici le titre :\n- Pics de perte", "Pics de perte"),
        ("Python: loss spikes", "Python: loss spikes"),
        ("[WIP] Loss spikes", "[WIP] Loss spikes"),
        ("word " * 50, "word " * 19 + "word…"),
    ]:
        chat = ada.start("A")
        model.next_plain_call().reply(reply)
        assert titled(chat) == (title, "GENERATED")


@pytest.mark.parametrize(
    "reply", [None, "<think>never ends", '""', "...", "```\n```", '{"a": 1, "b": 2}', "Here is a title:"]
)
def test_the_excerpt_stands_in_for_a_title_that_failed_or_is_unusable(ada, model, reply):
    chat = ada.start(LONG)
    call = model.next_plain_call()

    call.fail(400) if reply is None else call.reply(reply)

    assert titled(chat) == (EXCERPT, "EXCERPT")
    assert len(EXCERPT) == 60


def test_a_generated_title_never_replaces_a_renamed_one(ada, model):
    chat = ada.start("A")
    late = model.next_plain_call()
    chat.do("renameConversation", title="  Mine ")

    late.reply("Generated")
    other = ada.start("B")
    model.next_plain_call().reply("Other")

    assert titled(other)[0] == "Other"
    assert titled(chat.check()) == ("Mine", "USER")


def test_renaming_takes_255_characters_and_knows_empty_from_blank(ada):
    chat = ada.start(LONG)

    assert chat.do("renameConversation", title=f" {'🌊' * 255} ")["conversation"]["title"] == "🌊" * 255
    assert ada.refusal("renameConversation", conversationId=chat.id, title="x" * 256) == "TOO_LONG"
    before = chat.sequence
    assert chat.do("renameConversation", title=" \t\n")["conversation"]["sequence"] == before
    chat.do("renameConversation", title="")
    assert titled(chat) == (EXCERPT, "EXCERPT")


def test_a_cheaper_model_can_write_the_titles(serve, settings, model):
    cheap = {**settings["models"]["default"], "name": "cheap"}
    serve(models={**settings["models"], "small": cheap}, title_model="small").client().start("A")

    assert (model.next_call().body["model"], model.next_plain_call().body["model"]) == ("scripted", "cheap")


def test_a_restart_leaves_no_title_generating(server, ada, model):
    chat = ada.start("A")
    model.next_plain_call()

    server.restart()

    model.next_plain_call().reply("At last")
    chat.connect()
    assert titled(chat) == ("At last", "GENERATED")
