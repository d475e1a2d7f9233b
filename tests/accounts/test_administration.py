from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import eventually

USERS = "{ users { nodes { name isAdmin isDisabled } } }"
LOG = """query ($after: String, $user: String) { auditLog(first: 4, after: $after, userName: $user) {
    nodes { action actorName subjectName detail } pageInfo { hasNextPage endCursor }
} }"""


def audit_log(admin, user):
    entries, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
    while page["pageInfo"]["hasNextPage"]:
        page = admin.query(LOG, after=page["pageInfo"]["endCursor"], user=user)["auditLog"]
        entries += [tuple(node.values()) for node in page["nodes"]]
    return entries[::-1]


def test_an_administrator_from_the_command_line_makes_a_user_whose_acts_are_logged(server, model):
    admin = server.client(token=server.command("token", "create", "root", "--admin").stdout.strip())
    made = admin.do("createUser", name=" Grace  H ")
    grace = server.client(token=made["token"])
    chat = grace.start("A private matter")
    eventually(lambda: len(audit_log(admin, "Grace H")) == 3)
    call = model.next_call()
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "A private reason"})
    call.finish()
    grace.do("grantNetworkAccess", requestId=chat.until_status("AWAITING_INPUT").request["id"])

    assert admin.refusal("createUser", name="Grace H") == "INVALID"
    assert (
        admin.query("query ($id: ID!) { conversation(id: $id) { id } }", id=chat.id)["conversation"] is None
    )
    assert audit_log(admin, "Grace H") == [
        ("USER_CREATED", "root", "Grace H", ""),
        ("TOKEN_CREATED", "root", "Grace H", "First sign-in"),
        ("SIGNED_IN", "Grace H", "Grace H", "With the token First sign-in"),
        ("NETWORK_GRANTED", "Grace H", "Grace H", "pkg.test"),
    ]
    assert grace.refusal("createUser", name="eve") == grace.error(USERS)[0] == "FORBIDDEN"


def test_a_disabled_user_is_shut_out_and_loses_nothing(server, admin, ada, model):
    user_id, chat = ada.id, ada.start("Go")
    call = model.next_call()
    chat.enqueue("Next")
    made = ada.do(
        "createAutomation", "automation { id } secret", name="A", prompt="P", trigger={"http": True}
    )

    admin.do("disableUser", userId=user_id)

    call.wait_closed()
    assert (chat.socket.close_code(), ada.error("{ viewer { id } }")[0]) == (4403, "UNAUTHENTICATED")
    assert ada.http.post("/files?name=a", content=b"a").status_code == 401
    ada.http.post(
        f"/automations/{made['automation']['id']}", headers={"Authorization": f"Bearer {made['secret']}"}
    )
    admin.do("enableUser", userId=user_id)
    chat = ada.follow(chat.id)
    assert (chat["status"], chat.queued) == ("HELD", ["Next"])
    [automation] = ada.query("{ viewer { automations { nodes { firings { nodes { error } } } } } }")[
        "viewer"
    ]["automations"]["nodes"]
    assert automation["firings"]["nodes"] == [{"error": "Its owner's account was disabled."}]


def test_the_last_administrator_stays_even_if_two_remove_each_other_at_once(server, admin, ada):
    for mutation, fields in [("setAdmin", {"isAdmin": False}), ("disableUser", {}), ("deleteUser", {})]:
        assert admin.refusal(mutation, userId=admin.id, **fields) == "INVALID"
    assert admin.refusal("deleteAccount", name="root") == "INVALID"
    assert "last administrator" in server.command("user", "delete", "root", "--yes").stderr
    admin.do("setAdmin", userId=ada.id, isAdmin=True)

    def demote(pair):
        return pair[0].attempt("setAdmin", userId=pair[1], isAdmin=False)["userErrors"]

    with ThreadPoolExecutor(2) as threads:
        errors = list(threads.map(demote, [(admin, ada.id), (ada, admin.id)]))

    assert sorted(map(len, errors)) == [0, 1]
