import random
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import documents


def abandon(client, chance, mutation, **fields):
    """Send a mutation over a WebSocket, whose closing cancels it, and reset that at a random moment."""
    connection = (
        client.socket(close_timeout=0)
        .subscribe(documents.mutation(mutation, "conversation { id }"), input=fields)
        .connection
    )
    time.sleep(chance.random() * 0.01)  # The random moment, not a wait.
    connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.socket.shutdown(socket.SHUT_RDWR)
    connection.close()


@pytest.mark.long
def test_requests_and_turns_cancelled_at_random_moments_leave_the_server_answering(ada, model, is_thorough):
    requests = 1_000 if is_thorough else 200

    def reply_slowly(call):
        for _ in range(5):
            call.say("word ")
            time.sleep(0.003)
        if not call.last_user_text.endswith("-0"):
            call.finish()

    model.on_turn = reply_slowly
    chats = [ada.start() for _ in range(8)]

    def torment(number):
        chance, chat = random.Random(number), chats[number]
        keys = [f"{number}-{index}" for index in range(requests // len(chats) // 2 + 1)]
        for key in keys:
            message = {"conversationId": chat.id, "text": key, "clientKey": key}
            abandon(ada, chance, "sendMessage", **message)
            turn = ada.do("sendMessage", "conversation { latestTurn { id } }", **message)["conversation"][
                "latestTurn"
            ]
            abandon(ada, chance, "stopTurn", turnId=turn["id"])
            if key == keys[0]:
                # On a busy machine no abandoned stop may get through, so each first reply waits for this one.
                ada.attempt("stopTurn", turnId=turn["id"])
        return keys

    for chat in chats:
        chat.disconnect()
    with ThreadPoolExecutor(len(chats)) as pool:
        sent = list(pool.map(torment, range(len(chats))))

    for chat, keys in zip(chats, sent, strict=True):
        chat.connect()
        assert chat.until_status("IDLE").asked == keys
    assert {chat.turns[0]["status"] for chat in chats} == {"STOPPED"}
    assert ada.start("still there?").until_status("IDLE").said[1] == "word " * 5
