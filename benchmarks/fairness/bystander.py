import time

import psutil

from tests.support.client import Client


def stand_by(url, token, pid, pipe):
    """Reads and writes until it is told to stop, and sends back its longest waits and the server's growth."""
    bob, server = Client(url, token), psutil.Process(pid)
    conversation = bob.do("createConversation")["conversation"]["id"]
    requests = [
        lambda: bob.query("{ conversations { nodes { id title } } }"),
        lambda: bob.do("renameConversation", "", conversationId=conversation, title=str(time.time())),
    ]
    longest, before, grown = [0.0, 0.0], server.memory_info().rss, 0
    for request in requests:
        request()
    pipe.send(None)
    while not pipe.poll(0.01):
        for index, request in enumerate(requests):
            started = time.perf_counter()
            request()
            longest[index] = max(longest[index], time.perf_counter() - started)
            grown = max(grown, server.memory_info().rss - before)
    pipe.send((*longest, grown / 1e6))
