import pytest

from antiphon.settings.loading import SetupError

AGENTS = "{ agents { id name description prompt model tools isDefault isEditable } }"
CRITIC = {
    "name": "Critic",
    "description": "Finds faults",
    "prompt": "Be harsh.",
    "tools": ["ask_user"],
    "model": "large",
}


@pytest.fixture
def settings(settings):
    scripted = settings["models"]["default"]
    models = {
        "default": scripted,
        "large": {**scripted, "name": "large-one"},
        "small": {**scripted, "name": "small-one"},
    }
    return settings | {"models": models, "user_models": ["small", "default"], "agents": {"critic": CRITIC}}


def agents(client):
    return {agent["name"]: agent for agent in client.query(AGENTS)["agents"]}


def test_an_operators_agent_has_its_own_prompt_model_and_tools(ada, model):
    critic = agents(ada)["Critic"]
    assert (critic["prompt"], critic["isEditable"], agents(ada)["Assistant"]["isDefault"]) == (
        None,
        False,
        True,
    )

    chat = ada.start("A", agentId=critic["id"])

    call = model.next_call()
    assert (call.body["model"], call.tool_names, "Be harsh." in call.text) == (
        "large-one",
        ["ask_user"],
        True,
    )
    call.use_tool("save_memory", {"name": "n", "text": "t"})
    call.finish()
    assert "no such tool" in model.next_call().tool_results[0]
    other = agents(ada)["Assistant"]["id"]
    assert ada.refusal("sendMessage", conversationId=chat.id, agentId=other, text="B") == "INVALID"
    assert ada.refusal("updateAgent", agentId=critic["id"], prompt="Be kind.") == "FORBIDDEN"


def test_a_user_makes_a_private_agent_from_the_allowed_models(ada, bob, model):
    assert [each["key"] for each in ada.query("{ models { key } }")["models"]] == ["small", "default"]
    assert ada.refusal("createAgent", name="Mine", model="large") == "INVALID"
    assert ada.refusal("createAgent", name="Mine", tools=["teleport"]) == "INVALID"
    agent = ada.do("createAgent", name="Poet", prompt="Rhyme.")["agent"]
    ada.do("updateAgent", agentId=agent["id"], prompt="Rhyme twice.")

    ada.start("A", agentId=agent["id"])

    call = model.next_call()
    assert (call.body["model"], "Rhyme twice." in call.text) == ("small-one", True)
    assert "Poet" not in agents(bob)
    assert bob.refusal("sendMessage", text="A", agentId=agent["id"]) == "NOT_FOUND"


@pytest.mark.parametrize("whose", ["the user's", "the operator's"])
def test_a_retired_agents_conversations_stay_readable(server, ada, echo, whose):
    agent = ada.do("createAgent", name="Poet")["agent"] if whose == "the user's" else agents(ada)["Critic"]
    chat = ada.start("A", agentId=agent["id"]).until_status("IDLE")

    ada.do("retireAgent", agentId=agent["id"]) if whose == "the user's" else server.restart(agents={})

    chat.connect()
    assert (chat.check().said, chat["agent"]["id"]) == (["A", "Re: A"], agent["id"])
    assert agent["name"] not in agents(ada)
    assert ada.refusal("sendMessage", conversationId=chat.id, text="B") == "INVALID"
    assert ada.refusal("createConversation", agentId=agent["id"]) == "INVALID"


def test_a_misspelt_tool_stops_the_server_from_starting(serve):
    with pytest.raises(SetupError, match=r"agents\.critic\.tools.*'shel'"):
        serve(agents={"critic": {"tools": ["shel"]}})
