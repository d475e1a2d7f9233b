import logging
from datetime import datetime, timedelta

import pytest

from tests.support import documents
from tests.support.storage import row_id, sql

PAGE = """query ($first: Int!, $after: String, $archived: Boolean! = false) {
    conversations(first: $first, after: $after, archived: $archived) {
        nodes { id } pageInfo { hasNextPage endCursor }
    }
}"""
GROUP = """query ($id: ID!, $zone: String!, $now: DateTime) {
    conversation(id: $id) { historyGroup(timeZone: $zone, now: $now) { kind label year month } }
}"""


def listed(client, first=50, **variables):
    ids, after = [], None
    while True:
        page = client.query(PAGE, first=first, after=after, **variables)["conversations"]
        ids += [node["id"] for node in page["nodes"]]
        if not page["pageInfo"]["hasNextPage"]:
            return ids
        after = page["pageInfo"]["endCursor"]


def create(client, count):
    return [client.do("createConversation")["conversation"]["id"] for _ in range(count)]


def test_pinned_conversations_come_first_and_then_the_latest_activity(ada):
    a, b, c, d = create(ada, 4)
    for pinned in (b, a):
        ada.do("pinConversation", conversationId=pinned)
    ada.do("sendMessage", conversationId=c, text="Hello")
    ada.do("renameConversation", conversationId=d, title="Renaming is no activity")
    assert listed(ada, first=3) == [b, a, c, d]

    ada.do("unpinConversation", conversationId=b)

    assert listed(ada) == [a, c, d, b]


def test_paging_neither_skips_nor_repeats_with_equal_timestamps(ada, place):
    ids = create(ada, 7)
    sql(place, "UPDATE conversation SET rank = 5")

    assert sorted(listed(ada, first=2)) == sorted(ids)


def test_a_cursor_outlives_its_conversation_but_serves_no_other_list(ada, bob):
    a, b = create(ada, 2)
    cursor = ada.query(PAGE, first=1)["conversations"]["pageInfo"]["endCursor"]
    ada.do("deleteConversation", conversationId=b)

    assert ada.query(PAGE, first=9, after=cursor)["conversations"]["nodes"] == [{"id": a}]
    assert bob.error(PAGE, first=9, after=cursor)[0] == "INVALID"
    assert ada.error(PAGE, first=9, after=cursor, archived=True)[0] == "INVALID"


def test_archiving_only_takes_a_conversation_off_the_list_and_a_send_puts_it_back(ada, model):
    chat = ada.start("walrus")
    chat.do("archiveConversation")
    model.next_call().reply("a")

    assert chat.until_status("IDLE").said == ["walrus", "a"]
    assert (listed(ada), listed(ada, archived=True)) == ([], [chat.id])
    assert ada.query('{ searchConversations(query: "walrus") { nodes { snippet } } }')["searchConversations"][
        "nodes"
    ]
    chat.send("B")
    assert listed(ada) == [chat.id]


def test_groups_go_by_calendar_days_in_the_given_zone(ada, place):
    [conversation] = create(ada, 1)
    moment = datetime.fromisoformat("2030-03-31T23:30:00+00:00")  # April in Tokyo.
    sql(place, f"UPDATE conversation SET last_activity_at = '{moment}' WHERE id = '{row_id(conversation)}'")

    def group(zone="UTC", **later):
        now = (moment + timedelta(**later)).isoformat()
        return tuple(
            ada.query(GROUP, id=conversation, zone=zone, now=now)["conversation"]["historyGroup"].values()
        )

    assert [group(days=days)[1] for days in (-1, 0, 1, 2, 7, 8, 30, 31)] == [
        *(
            "Today",
            "Today",
            "Yesterday",
            "Last 7 Days",
            "Last 7 Days",
            "Last 30 Days",
            "Last 30 Days",
            "March",
        )
    ]
    assert (group(hours=1)[0], group("Asia/Tokyo", hours=1)[0]) == ("YESTERDAY", "TODAY")
    assert group("Asia/Tokyo", days=365) == ("MONTH", "April", 2030, 4)
    assert group(days=366) == ("YEAR_MONTH", "March 2030", 2030, 3)
    ada.do("pinConversation", conversationId=conversation)
    assert group(days=366) == ("PINNED", "Pinned", None, None)


def test_an_unknown_time_zone_or_a_time_without_one_is_a_clear_error(ada):
    [conversation] = create(ada, 1)

    for zone in ("Mars/Olympus", "../../etc/passwd", "", "Europe", "x" * 5_000):
        code, message = ada.error(GROUP, id=conversation, zone=zone)
        assert (code, "time zone" in message) == ("INVALID", True)
    for now in ("2030-01-01T00:00:00", "0001-01-01T00:00:00Z"):
        assert ada.error(GROUP, id=conversation, zone="America/Lima", now=now)[0] == "INVALID"


@pytest.mark.settings(poll_seconds=3600, lease_seconds=3600)
def test_a_page_costs_the_same_number_of_queries_whatever_its_size(ada, model, caplog):
    def ask(call):
        call.use_tool("fetch_url", {"url": "http://refused.test/"})
        call.use_tool("ask_user", {"question": "Which?"})
        call.finish()

    model.on_turn = ask
    for number in range(8):
        project = ada.do("createProject", name=str(number))["project"]["id"]
        chat = ada.start("A", projectId=project).until_status("AWAITING_INPUT")
        chat.until(lambda chat=chat: chat["titleSource"] == "GENERATED")
        chat.enqueue("B")
    query = f"""query ($first: Int!) {{ conversations(first: $first) {{ sequence nodes {{
        {documents.CONVERSATION_FIELDS} project {{ members {{ name }} }} latestTurn {documents.TURN}
        items(last: 9) {{ nodes {documents.ITEM} }} networkEvents {{ nodes {{ toolCall {{ name }} }} }}
    }} }} }}"""

    def selects(first):
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "tortoise.db_client"):
            assert len(ada.query(query, first=first)["conversations"]["nodes"]) == first
        return sum(record.getMessage().startswith("SELECT") for record in caplog.records)

    # How loaders' calls fall into batches can differ by one or two, but never with the size of the page.
    assert 0 < selects(8) <= selects(1) + 3


@pytest.mark.settings(public_url="https://chat.example/")
def test_a_conversations_url_is_a_bookmark_under_the_public_url(ada):
    payload = ada.do("createConversation", "conversation { id url }")["conversation"]

    assert payload["url"] == f"https://chat.example/c/{payload['id']}"
