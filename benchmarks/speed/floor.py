import json
import sys
from pathlib import Path

from benchmarks.speed.subject import Subject, frame_bytes


class Floor(Subject):
    def command(self):
        return [sys.executable, Path(__file__).with_name("floor_server.py"), str(self.port), self.model.url]

    async def chat(self):
        return Chat(await self.socket("/relay"))

    async def watch(self, chat):
        return await self.socket("/watch")


class Chat:
    def __init__(self, socket):
        self._socket = socket
        self.received_bytes = 0

    async def send(self, prompt):
        await self._socket.send(prompt)

    async def texts(self):
        async for message in self._socket:
            self.received_bytes += frame_bytes(message)
            if not (text := json.loads(message).get("text")):
                return
            yield text
