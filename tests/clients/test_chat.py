import signal
from subprocess import DEVNULL, PIPE

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from antiphon.cli.chat.drawing import settled_length
from tests.clients.terminal import Terminal, chat_process
from tests.support.client import WAIT_SECONDS
from tests.support.programs import need
from tests.support.servers import antiphon
from tests.trackers.lab import Agent

BLOCKS = [
    "# Title\n",
    "Words\n",
    "\n",
    "- item\n",
    "  more\n",
    "```\n",
    "===\n",
    "| a |\n",
    "|---|\n",
    "> quote\n",
]


def one_shot(client, *arguments, input=""):
    return antiphon("chat", *arguments, input=input, url=client.url, token=client.token)


def started(stack, client, *arguments):
    process = stack.enter_context(chat_process(client, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=PIPE))
    stack.callback(process.kill)
    return process


def test_a_pipe_gets_only_the_reply(visitor):
    done = one_shot(visitor, "think", "--project", "image CLASSIFIER", input="about 🎼\n")
    assert (done.returncode, done.stdout) == (0, "17 × 24 = **408**.\n")
    chat = visitor.follow(done.stderr.split()[-1])
    assert (chat.asked, bool(chat["project"])) == (["think\n\nabout 🎼"], True)


def test_a_file_is_attached_and_the_figure_that_comes_back_is_saved(visitor, tmp_path):
    need("bwrap")
    (tmp_path / "loss.csv").write_text("step,loss\n1,2\n2,1\n")
    (tmp_path / "figure.png").write_text("mine")
    done = one_shot(visitor, "Plot it", "--attach", tmp_path / "loss.csv", "--save-to", tmp_path)
    assert (done.returncode, f"Saved {tmp_path}/figure-2.png" in done.stderr) == (0, True), done
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")
    assert "No such file" in one_shot(visitor, "Plot it", "--attach", tmp_path / "none").stderr


def test_a_pipe_answers_a_question_by_resuming(visitor):
    asked = one_shot(visitor, "question")
    assert (asked.returncode, asked.stdout, "2. SGD" in asked.stderr) == (3, "", True)
    answered = one_shot(visitor, "--resume", asked.stderr.split()[-1], "2")
    assert (answered.returncode, answered.stdout.endswith("> SGD\n")) == (0, True)


def test_a_failure_keeps_its_text_and_sets_the_status(visitor):
    done = one_shot(visitor, "fail")
    assert (done.returncode, done.stdout) == (1, "This reply is about to break off\n")
    assert "failed on purpose" in done.stderr


def test_a_queued_message_prints_its_own_reply_and_ctrl_c_stops_it(visitor, stack):
    chat = visitor.start("slow 10000")
    process = started(stack, visitor, "--resume", chat.id, "slow 9999")
    chat.until(lambda: chat.queued)
    chat.stop()
    assert process.stdout.read(18) == b"Counting slowly: 1"
    process.send_signal(signal.SIGINT)
    assert process.wait(WAIT_SECONDS) == 130
    assert [turn["status"] for turn in chat.until_status("IDLE").turns] == ["STOPPED", "STOPPED"]
    assert b"Counting" not in process.stdout.read()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--token", "ant_wrong"], "does not accept this token"),
        (["--resume", "nothing"], "You have no conversation nothing"),
        (["--agent", "Nobody"], "You have: Scripted demo"),
    ],
)
def test_a_mistake_gets_one_sentence(visitor, arguments, cause):
    done = one_shot(visitor, "hello", *arguments)
    assert (done.returncode, cause in done.stderr, done.stderr.count("\n")) == (1, True, 1)


def test_typing_queues_ctrl_c_stops_and_requests_are_put_to_the_user(visitor, stack):
    chat = visitor.start("long 2").until_status("IDLE")
    terminal = stack.enter_context(Terminal(visitor, "--resume", chat.id))
    terminal.expect("Scripted note 2. Try this:")
    terminal.type("slow 10000\rnever mind\rnetwork\r")
    terminal.expect("queued 2: network")
    terminal.type("/drop 1\r")
    chat.until(lambda: chat.queued == ["network"])
    terminal.type("\x03")
    terminal.expect("Stopped.")
    terminal.expect("or the domains to allow")
    terminal.type("maybe\r")
    terminal.expect("Answer yes, no, or some of")
    terminal.type("DOCS.example\r")
    terminal.expect("60,000 images")
    assert [grant["domain"] for grant in chat.until_status("IDLE")["networkGrants"]] == ["docs.example"]
    assert chat.asked == ["long 2", "slow 10000", "network"]
    terminal.type("\x04")
    terminal.expect(f"antiphon chat --resume {chat.id}")
    assert terminal.process.wait(WAIT_SECONDS) == 0


@pytest.mark.once
def test_the_terminal_attaches_a_file_and_saves_one_that_is_shown(ada, model, stack, tmp_path, monkeypatch):
    (tmp_path / "my notes.txt").write_text("Hello")
    monkeypatch.chdir(tmp_path)
    terminal = stack.enter_context(Terminal(ada))
    terminal.expect("/attach PATH")
    terminal.type("/attach my notes.txt\rShow it\r")
    Agent(model).use("show_file", path="my notes.txt")
    terminal.expect("which /save saves: my notes.txt, 5 bytes")
    terminal.type("/save\r")
    terminal.expect("Saved my notes-2.txt")
    assert (tmp_path / "my notes-2.txt").read_text() == "Hello"


@pytest.mark.once
def test_the_terminal_outlives_a_restart_and_obeys_nothing_in_a_reply(server, ada, echo, stack):
    chat = ada.start("a \x1b]0;title\x07 &#27;]0; <b>tag</b> [red]word[/red]").until_status("IDLE")
    terminal = stack.enter_context(Terminal(ada, "--resume", chat.id))
    terminal.expect("Re: a ]0;title")
    terminal.expect("<b>tag</b> [red]word[/red]")
    assert b"\x1b]" not in terminal.raw
    server.stop()
    terminal.expect("Reconnecting")
    server.restart()
    chat.connect()
    terminal.type("**again**\r")
    terminal.expect("Re: again")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(BLOCKS), max_size=10))
def test_markdown_printed_block_by_block_equals_the_whole(lines):
    render = MarkdownIt("commonmark").enable("table").render
    printed, pending = "", ""
    for character in "".join(lines):
        pending += character
        length = settled_length(pending)
        printed, pending = printed + render(pending[:length]), pending[length:]
    assert printed + render(pending) == render("".join(lines))
