"""Puts rows in every table through the public API, and says how to read them back."""

import io

from PIL import Image

from tests.support import documents
from tests.support.waiting import eventually

LISTS = """query ($project: ID!) {
    viewer {
        id name unreadCount
        automations {
            nodes { id name prompt isPaused firings { nodes { id status cause conversation { id } } } }
        }
    }
    agents { id name description isRetired }
    projects { nodes { id name context contextVersion members { name } } }
    memories { nodes { id name description text createdAt updatedAt } }
    shared: memories(projectId: $project) { nodes { id name text } }
}"""
WEBHOOKS = "{ viewer { webhooks { nodes { id url deliveries { nodes { id status attempts error } } } } } }"
TRACKED = """query ($project: ID!) {
    runs(projectId: $project) { nodes { id name state config history(metric: "loss") { steps values } } }
    traces(projectId: $project) { nodes { id key spans { key name inputs outputs } } }
    evaluations(projectId: $project) { nodes { id name examples { nodes { key inputs prediction } } } }
}"""
EXTRAS = """query ($id: ID!) { conversation(id: $id) {
    networkEvents { nodes { isAllowed } }
    items { nodes { ... on Chart { series { runId steps values } } } }
} }"""
SEARCH = """query ($query: String!) {
    searchConversations(query: $query) { nodes { conversation { id } item { id } snippet } }
}"""


def fill(server, model):
    """Leaves a turn of bob's at work. The server must send `hooks.test` to a loopback address."""
    ada, bob = server.client("ada"), server.client("bob")
    project = ada.do("createProject", name="Vision", context="We train on café photos.")["project"]["id"]
    ada.do("addProjectMember", projectId=project, userName="bob")
    ada.do("createWebhook", url="http://hooks.test/antiphon")
    for scope in (None, project):
        ada.do("createMemory", projectId=scope, name="units", description="Which", text="Metric 🙂")
    agent = ada.do("createAgent", name="Critic", description="Finds faults", prompt="Be brief.")["agent"][
        "id"
    ]
    run = _track(ada, project)
    image = _upload(ada)

    attachments = [{"imageId": image}, {"runId": run}]
    rich = ada.start(
        "Café 東京 🙂", projectId=project, agentId=agent, attachments=attachments, clientKey="first"
    )
    _use_tools(rich, model)
    waiting = _leave_waiting(ada, model)
    ada.do("deleteConversation", conversationId=ada.do("createConversation")["conversation"]["id"])
    _automate(ada, model)
    eventually(
        lambda: (
            "PENDING" not in str(ada.query(WEBHOOKS)) and "GENERATING" not in str(ada.query(documents.INBOX))
        )
    )

    running = bob.start("Count")
    model.next_call().say("One, two")
    running.until_said("One, two")
    running.until(lambda: running["titleSource"] == "GENERATED")

    readings = [
        (documents.INBOX, {}),
        (WEBHOOKS, {}),
        *((query, {"project": project}) for query in (LISTS, TRACKED)),
        *((query, {"id": chat.id}) for query in (documents.SNAPSHOT, EXTRAS) for chat in (rich, waiting)),
        *((SEARCH, {"query": words}) for words in ("cafe", "東京", "plott")),
    ]
    return {
        "tokens": {"ada": ada.token, "bob": bob.token},
        "running": running.id,
        "waiting": waiting.id,
        "image": {"id": image, "hex": ada.http.get(f"/images/{image}").raise_for_status().content.hex()},
        "readings": [
            {"query": query, "variables": variables, "data": ada.query(query, **variables)}
            for query, variables in readings
        ],
    }


def _track(ada, project):
    run = ada.do("startRun", "run { id }", projectId=project, name="baseline", config={"rate": 1e-7})["run"][
        "id"
    ]
    points = [{"metric": "loss", "step": step, "value": 1 / step} for step in (1, 2, 3)]
    ada.do("logMetrics", "", runId=run, points=points)
    ada.do("finishRun", "", runId=run, state="FINISHED")
    ada.do(
        "logTrace", "", projectId=project, key="t", spans=[{"key": "s", "name": "answer", "inputs": "2+2"}]
    )
    examples = [{"key": "e", "inputs": "2+2", "prediction": "4", "scores": {"exact": 1}}]
    ada.do("logEvaluation", "", projectId=project, name="sums", examples=examples)
    return run


def _upload(ada):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4), "teal").save(picture, "PNG")
    return ada.http.post("/images", content=picture.getvalue()).raise_for_status().json()["id"]


def _use_tools(chat, model):
    call = model.next_call()
    call.think("A chart would help.")
    call.use_tool("draw_chart", {"title": "Loss", "runs": ["baseline"], "metrics": ["loss"]})
    call.use_tool("fetch_url", {"url": "http://pkg.test/"})
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "To install"})
    call.finish()
    chat.client.do("grantNetworkAccess", requestId=chat.until_status("AWAITING_INPUT").request["id"])
    model.next_call().reply("I plotted it.")
    assert chat.until_status("IDLE").items("Chart")
    chat.client.do("rateTurn", turnId=chat["latestTurn"]["id"], rating="UP", comment="Good")
    chat.do("pinConversation")


def _leave_waiting(ada, model):
    chat = ada.start("Choose")
    call = model.next_call()
    call.use_tool("ask_user", {"question": "Which?", "options": ["This", "That"]})
    call.finish()
    chat.until_status("AWAITING_INPUT").enqueue("Later")
    chat.do("saveDraft", text="Unsent")
    return chat


def _automate(ada, model):
    made = ada.do(
        "createAutomation", "automation { id }", name="Report", prompt="Report.", trigger={"http": True}
    )
    fired = ada.do("runAutomation", "firing { conversation { id } }", automationId=made["automation"]["id"])
    model.next_call().reply("All is well.")
    ada.follow(fired["firing"]["conversation"]["id"]).until_status("IDLE")
