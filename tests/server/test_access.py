import pytest
from graphql import get_introspection_query

from tests.support.sockets import LEGACY, Socket
from tests.support.storage import sql


@pytest.mark.once
def test_only_introspection_works_without_a_token(server):
    stranger = server.client(token="ant_wrong")

    assert stranger.query(get_introspection_query())["__schema"]["queryType"]["name"] == "Query"
    for query in (
        "{ viewer { id } }",
        "{ __typename ...F } fragment F on Query { ... { __schema: viewer { id } } }",
        "mutation { createConversation(input: {}) { userErrors { code } } }",
    ):
        assert stranger.error(query)[0] == "UNAUTHENTICATED"


@pytest.mark.once
@pytest.mark.parametrize("protocol", ["graphql-transport-ws", LEGACY])
def test_a_socket_takes_its_token_from_the_payload_or_a_header_and_else_closes(server, ada, protocol, stack):
    def connect(payload, **headers):
        socket = Socket(server.url, protocol, additional_headers=headers)
        stack.callback(socket.close)
        socket.send(type="connection_init", payload=payload)
        return socket

    bearer = f"Bearer {ada.token}"
    for socket in (connect({"authorization": bearer}), connect({}, Authorization=bearer)):
        assert socket.receive()["type"] == "connection_ack"
        assert socket.subscribe("{ viewer { name } }").event() == {"name": "ada"}
    for payload in ({}, {"Authorization": "Bearer ant_wrong"}, {"Authorization": 7}):
        assert connect(payload).close_code() == 4403


@pytest.mark.logs_errors
def test_an_unexpected_error_shows_only_an_id_from_the_log(ada, place, caplog):
    sql(place, "ALTER TABLE membership RENAME TO elsewhere")

    [error] = ada.raw("{ projects { nodes { id } } }")["errors"]

    assert error["extensions"]["code"] == "INTERNAL_SERVER_ERROR"
    assert "membership" not in str(error)
    assert error["extensions"]["errorId"] in error["message"]
    assert error["extensions"]["errorId"] in caplog.text


def test_a_stranger_cannot_hang_up_on_a_running_turn(ada, bob, model):
    chat = ada.start("Go")
    call = model.next_call()

    assert bob.refusal("stopTurn", turnId=chat["latestTurn"]["id"]) == "NOT_FOUND"

    call.reply("Whole")
    assert chat.until_status("IDLE").said == ["Go", "Whole"]
