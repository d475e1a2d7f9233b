"""Streamed text of all conversations, committed together on one tick."""

import asyncio
import json
from contextlib import suppress
from uuid import UUID

from antiphon.engine.events import Batch, Event, TextAppended
from antiphon.engine.running.claim import Claim
from antiphon.engine.store import Commit, Service, Store, command
from antiphon.engine.text import storable, utf16_length
from antiphon.engine.workers import log_failure
from antiphon.models.transcript import Item

# Providers release the text that they hold at each multiple of the tick; we commit just after.
PHASE = 0.25
# A busy loop is still passing that text along by then. Left behind, it would wait a whole tick more.
LAPS_IN_FLIGHT = 6
_FENCES = "SELECT id, sequence, fence FROM conversation WHERE id"
LOCK_CONVERSATIONS = {
    "sqlite": f"{_FENCES} IN (SELECT value FROM json_each($1))",
    "postgres": f"{_FENCES} = ANY(ARRAY(SELECT json_array_elements_text($1)::uuid)) "
    "FOR NO KEY UPDATE SKIP LOCKED",
}
INSERT_CHUNK = (
    "INSERT INTO chunk (item_id, conversation_id, sequence, start, text) VALUES ($1, $2, $3, $4, $5)"
)


class OpenText:
    """The text of an open item, some of it committed."""

    def __init__(self, ticker: "Ticker", claim: Claim, item: Item, committed: str = "") -> None:
        self.item = item
        self.fence = claim.fence
        self.pieces = [committed]
        self.committed_pieces = 1
        self.offset = utf16_length(committed)
        self._ticker = ticker

    def append(self, text: str) -> None:
        if text:
            self.pieces.append(storable(text))
            self._ticker.schedule(self)

    def close(self) -> str:
        """All of the text. From now on the ticker leaves the item alone."""
        self._ticker.forget(self)
        return "".join(self.pieces)


class Ticker(Service):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._waiting: dict[OpenText, None] = {}
        self._has_text = asyncio.Event()
        self._has_first_text = asyncio.Event()

    def schedule(self, text: OpenText) -> None:
        self._waiting[text] = None
        self._has_text.set()
        if not text.offset:
            self._has_first_text.set()

    def forget(self, text: OpenText) -> None:
        self._waiting.pop(text, None)

    async def run(self) -> None:
        loop, tick = asyncio.get_running_loop(), self.settings.tick_seconds
        due = 0.0
        while True:
            await self._has_text.wait()
            # If a stall made all text late, `due` has passed, and none of it waits a further tick.
            with suppress(TimeoutError):
                async with asyncio.timeout_at(due):
                    await self._has_first_text.wait()
            if not self._has_first_text.is_set():
                for _ in range(LAPS_IN_FLIGHT):
                    await asyncio.sleep(0)
                due = (loop.time() // tick + 1 + PHASE) * tick
            self._has_first_text.clear()
            try:
                await self._commit()
            except Exception as error:
                log_failure(self.store, error, "Streamed text")
                await asyncio.sleep(self.settings.poll_seconds)
            if not self._waiting:
                self._has_text.clear()

    @command
    async def _commit(self) -> None:
        if not self._waiting:
            return
        async with self.store.transaction() as commit:
            written = await self._write(commit)
        for text, piece_count, offset in written:
            text.committed_pieces, text.offset = piece_count, offset
            if piece_count == len(text.pieces):
                self.forget(text)

    async def _write(self, commit: Commit) -> list[tuple[OpenText, int, int]]:
        database = self.store.database
        # A conversation that someone else has locked is left for the next tick, not waited for.
        ids = json.dumps([str(text.item.conversation_id) for text in self._waiting])
        rows = await database.query(LOCK_CONVERSATIONS[database.dialect], ids)
        locked = {str(row["id"]): row for row in rows}
        chunks: list[list[object]] = []
        events: dict[UUID, list[Event]] = {}
        written = []
        for text in list(self._waiting):
            item = text.item
            row = locked.get(str(item.conversation_id))
            if row is None:
                continue
            if row["fence"] != text.fence:
                self.forget(text)
                continue
            row["sequence"] += 1
            added = "".join(text.pieces[text.committed_pieces :])
            chunks.append([str(item.id), str(row["id"]), row["sequence"], text.offset, added])
            events.setdefault(item.conversation_id, []).append(
                TextAppended(row["sequence"], item.id, text.offset, added)
            )
            written.append((text, len(text.pieces), text.offset + utf16_length(added)))
        if chunks:
            await database.execute_many(INSERT_CHUNK, chunks)
            await database.execute_many(
                "UPDATE conversation SET sequence = $2 WHERE id = $1", [chunk[1:3] for chunk in chunks]
            )
        for conversation_id, appended in events.items():
            commit.batches.append(
                (conversation_id, Batch(appended[0].sequence - 1, appended[-1].sequence, appended))
            )
        return written
