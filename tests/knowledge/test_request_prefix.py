"""Each request starts as the last one did, so that providers' caches hit and signed reasoning stays valid."""

import random
from itertools import pairwise

import pytest


def turn_requests(model):
    return [call for call in model.calls if call.tool_names]


def assert_each_extends_the_last(calls):
    for before, after in pairwise(calls):
        assert after.messages[: len(before.messages)] == before.messages
        assert after.body["tools"] == before.body["tools"]


class Session:
    """Things that can happen between two requests. Each leaves the next request waiting in `call`."""

    def __init__(self, ada, model, chance):
        self.ada, self.model, self.chance = ada, model, chance
        self.project = ada.do("createProject", name="P", context="Zebras")["project"]["id"]
        self.memories = [self.new_memory()]
        self.chat = ada.start("Begin", projectId=self.project)
        self.call = model.next_call()

    def words(self):
        return f"fact {self.chance.random()}"

    def new_memory(self):
        scope = self.chance.choice([None, self.project])
        return self.ada.do("createMemory", projectId=scope, name=self.words(), text=self.words())["memory"][
            "id"
        ]

    def use(self, tool, **arguments):
        self.call.think(self.words())
        self.call.use_tool(tool, arguments)
        self.call.finish()

    def next_turn(self):
        self.call.reply(self.words())
        self.chat.until_status("IDLE").send(self.words())

    def remember(self):
        self.memories.append(self.new_memory())
        self.next_turn()

    def edit_memory(self):
        self.ada.do("updateMemory", memoryId=self.chance.choice(self.memories), text=self.words())
        self.next_turn()

    def agent_remembers(self):
        self.use("save_memory", name="note", text=self.words())

    def steer(self):
        self.ada.do("steerQueuedMessage", queuedMessageId=self.chat.enqueue(self.words())[0])
        self.use("search_memories", query="fact")

    def answer(self):
        self.use("ask_user", question="Which?")
        question = self.chat.until_status("AWAITING_INPUT").request["id"]
        self.new_memory()
        self.ada.do("answerQuestion", questionId=question, answer="This")

    def stop_at_a_question(self):
        self.use("ask_user", question="Which?")
        self.chat.until_status("AWAITING_INPUT").stop().send(self.words())

    def fail_and_retry(self):
        self.call.say("Half")
        self.call.end_without_finish()
        self.ada.do("retryTurn", turnId=self.chat.until_status("IDLE")["latestTurn"]["id"])


EVENTS = [
    Session.next_turn,
    Session.remember,
    Session.edit_memory,
    Session.agent_remembers,
    Session.steer,
    Session.answer,
    Session.stop_at_a_question,
    Session.fail_and_retry,
]


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_in_a_conversation_each_request_starts_as_the_last(ada, model, seed):
    chance = random.Random(seed)
    session = Session(ada, model, chance)
    for event in chance.sample(EVENTS * 2, len(EVENTS) * 2):
        event(session)
        session.call = model.next_call()

    assert_each_extends_the_last(turn_requests(model))


def test_a_memory_is_sent_once_again_when_it_is_edited_and_never_after_it_is_deleted(ada, model, echo):
    memory = ada.do("createMemory", name="pet", text="gecko")["memory"]["id"]
    model.on_turn = lambda call: call.reply("ok")
    chat = ada.start("A")
    chat.until_status("IDLE").send("B")
    chat.until_status("IDLE")
    ada.do("updateMemory", memoryId=memory, text="axolotl")
    chat.send("C")
    chat.until_status("IDLE")
    ada.do("deleteMemory", memoryId=memory)
    chat.send("D")
    chat.until_status("IDLE")

    counts = [(call.text.count("gecko"), call.text.count("axolotl")) for call in turn_requests(model)]
    assert counts == [(1, 0), (1, 0), (1, 1), (0, 0)]
    assert [len(turn["reading"]["memories"]) for turn in chat.turns] == [1, 1, 1, 0]


def test_a_teammates_edit_of_the_project_waits_for_the_next_turn(ada, model):
    session = Session(ada, model, random.Random(0))
    ada.do("updateProject", projectId=session.project, context="Okapis")
    session.agent_remembers()
    session.call = model.next_call()
    assert_each_extends_the_last(turn_requests(model))
    session.next_turn()
    assert "Okapis" in model.next_call().text


@pytest.mark.settings(default_model={"context_window": 6_000})
def test_only_a_summary_changes_the_start_and_it_keeps_the_memories(ada, model):
    ada.do("createMemory", name="pet", text="gecko")
    model.on_turn = lambda call: call.reply("ok")
    chat = ada.start()
    for number in range(12):
        chat.send(f"{number} {'word ' * 300}")
        chat.until_status("IDLE")

    calls = turn_requests(model)
    restarts = [
        after.messages[: len(before.messages)] != before.messages for before, after in pairwise(calls)
    ]
    assert sum(restarts) == len(chat.items("Summary")) > 0
    assert [call.text.count("gecko") for call in calls] == [1] * 12
