import pytest

from tests.support.sites import Page

RECORD = """query ($id: ID!, $last: Int) { conversation(id: $id) { networkEvents(last: $last) {
    nodes { host port isAllowed reason createdAt toolCall { id } } pageInfo { hasPreviousPage }
} } }"""


def test_the_user_grants_some_and_the_agent_reaches_exactly_those_in_that_conversation(
    ada, agent, new_agent, sites
):
    request = agent.ask_for("PKG.test.", "other.test", "pkg.test")
    assert (request["domains"], request["reason"]) == (["pkg.test", "other.test"], "To install a package")

    payload = ada.do("grantNetworkAccess", requestId=request["id"], domains=["Pkg.Test"])

    assert (payload["request"]["decision"], payload["request"]["grantedDomains"]) == ("GRANTED", ["pkg.test"])
    assert [grant["domain"] for grant in payload["conversation"]["networkGrants"]] == ["pkg.test"]
    assert agent.result() == "The user granted access to: pkg.test\nThe user denied access to: other.test"
    assert "Welcome to pkg.test" in agent.use("fetch_url", url="https://pkg.test/")
    assert "request_network_access" in agent.use("fetch_url", url="https://other.test/")
    fork = ada.do("forkConversation", turnId=agent.finish()["latestTurn"]["id"])["conversation"]
    assert fork["networkGrants"] == []
    assert "Welcome" not in new_agent().use("fetch_url", url="https://pkg.test/")
    assert (len(sites.pkg.requests), sites.other.requests) == (1, [])


def test_a_grant_covers_no_subdomain_port_address_or_redirect_and_each_try_is_recorded(
    ada, agent, sites, looked_up
):
    sites.pkg.pages["/away"] = Page(status=302, headers={"Location": "http://other.test/"})
    agent.be_granted("pkg.test")
    own = sites.pkg.ports[80]

    for url in (
        "http://sub.pkg.test/",
        "http://pkg.test:8080/",
        f"http://127.0.0.1:{own}/",
        "http://pkg.test/away",
    ):
        assert "Welcome" not in agent.use("fetch_url", url=url)

    record = ada.query(RECORD, id=agent.chat.id)["conversation"]["networkEvents"]["nodes"]
    assert [(each["host"], each["port"], each["isAllowed"]) for each in record] == [
        ("sub.pkg.test", 80, False),
        ("pkg.test", 8080, False),
        ("127.0.0.1", own, False),
        ("pkg.test", 80, True),
        ("other.test", 80, False),
    ]
    assert record[-1]["toolCall"]["id"] == agent.chat.check().items("ToolCall")[-1]["id"]
    assert ada.query(RECORD, id=agent.chat.id, last=1)["conversation"]["networkEvents"]["pageInfo"][
        "hasPreviousPage"
    ]
    assert (looked_up, sites.other.requests) == ([], [])


def test_a_granted_name_is_resolved_once_and_not_dialled_if_it_is_private(agent, looked_up):
    agent.be_granted("inside.test")

    assert "non-public" in agent.use("fetch_url", url="http://inside.test/")
    assert looked_up == ["inside.test"]


def test_what_is_allowed_or_forbidden_already_is_not_put_to_the_user(ada, agent):
    agent.be_granted("pkg.test")

    told = agent.use(
        "request_network_access", domains=["pkg.test", "docs.test", "a.never.test"], reason="Again"
    )
    assert told == "Already allowed: pkg.test, docs.test\nThis server never allows: a.never.test"
    assert "wildcards" in agent.use("request_network_access", domains=["*.test"], reason="All")
    assert agent.ask_for("pkg.test", "bücher.test", "never.test")["domains"] == ["xn--bcher-kva.test"]


def test_a_decision_must_fit_its_request_and_is_made_once(ada, agent):
    request = {"requestId": agent.ask_for("pkg.test", "other.test")["id"]}
    assert ada.refusal("grantNetworkAccess", domains=["docs.test"], **request) == "DOMAIN_NOT_REQUESTED"
    assert ada.refusal("grantNetworkAccess", domains=[], **request) == "INVALID"
    assert ada.refusal("sendMessage", conversationId=agent.chat.id, text="B") == "AWAITING_NETWORK_DECISION"

    ada.do("grantNetworkAccess", **request)

    again = ada.do("grantNetworkAccess", domains=["other.test", "pkg.test"], **request)
    assert len(again["conversation"]["networkGrants"]) == 2
    assert ada.refusal("grantNetworkAccess", domains=["pkg.test"], **request) == "ALREADY_RESOLVED"
    assert ada.refusal("denyNetworkAccess", **request) == "ALREADY_RESOLVED"


@pytest.mark.parametrize("how", ["stop", "promote"])
def test_the_queue_waits_for_a_decision_and_ending_the_turn_cancels_the_request(ada, model, how):
    chat = ada.start("A")
    [b] = chat.enqueue("B")
    call = model.next_call()
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "Packages"})
    call.finish()
    request = chat.until_status("AWAITING_INPUT").request
    assert chat.queued == ["B"]

    chat.stop() if how == "stop" else ada.do("promoteQueuedMessage", queuedMessageId=b)

    assert model.next_call().last_user_text == "B"
    assert chat.check().items("NetworkRequest")[0]["decision"] == "CANCELLED"
    assert ada.refusal("grantNetworkAccess", requestId=request["id"]) == "ALREADY_RESOLVED"


def test_revoking_happens_between_turns_and_the_agent_reads_of_it_in_its_next(ada, agent):
    agent.be_granted("pkg.test", "other.test")
    revoke = {"conversationId": agent.chat.id, "domains": ["PKG.test"]}
    assert ada.refusal("revokeNetworkAccess", **revoke) == "CONVERSATION_BUSY"
    chat = agent.finish()
    assert ada.refusal("revokeNetworkAccess", conversationId=chat.id, domains=["docs.test"]) == "NOT_FOUND"

    for _ in range(2):
        ada.do("revokeNetworkAccess", **revoke)

    [notice] = chat.check().items("Notice")
    assert (notice["kind"], notice["domains"], notice["turn"]) == (
        "NETWORK_ACCESS_REVOKED",
        ["pkg.test"],
        None,
    )
    assert (chat["status"], [grant["domain"] for grant in chat["networkGrants"]]) == ("IDLE", ["other.test"])
    assert "Welcome" not in agent.use("fetch_url", url="http://pkg.test/")
    assert notice["text"] in agent.call.text
