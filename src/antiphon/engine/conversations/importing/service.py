"""Writing an export's conversations, each whole or not at all."""

import asyncio
import pickle
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import UUID

from tortoise.exceptions import IntegrityError

from antiphon.engine.accounts import access
from antiphon.engine.accounts.users import digest
from antiphon.engine.conversations.building import CHARACTERS_AT_A_TIME, ITEMS_AT_A_TIME, Builder
from antiphon.engine.conversations.destination import UNTITLED
from antiphon.engine.conversations.importing.layout import Placed
from antiphon.engine.conversations.importing.records import Head, Record, Skipped, Unreadable
from antiphon.engine.conversations.importing.uploads import Uploads
from antiphon.engine.conversations.metadata import checked_metadata, set_metadata
from antiphon.engine.conversations.titles import EXCERPT_CHARACTERS, set_title
from antiphon.engine.core.ids import split_id
from antiphon.engine.core.payloads import FileData, NoticeData, UserMessageData, WithAttachments
from antiphon.engine.core.refusal import Code, Refusal
from antiphon.engine.core.store import Service, Store, background_command
from antiphon.engine.core.text import excerpt, storable
from antiphon.engine.projects.agents import usable_agent
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment
from antiphon.models.conversations import Conversation, Receipt, TitleSource
from antiphon.models.transcript import Item, NoticeKind, Turn
from antiphon.sandbox.apart import lower_priority

MOST_NOTES = 200
_READER = "antiphon.engine.conversations.importing.reading"


@dataclass
class Outcome:
    imported: int = 0
    already_there: int = 0
    skipped: int = 0
    missing_uploads: int = 0
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if len(self.notes) <= MOST_NOTES:
            self.notes.append(text if len(self.notes) < MOST_NOTES else "Further notes are left out.")

    def skip(self, title: str, reason: str) -> None:
        self.skipped += 1
        self.note(f'Skipped "{title}": {reason.rstrip(".")}.')

    @property
    def summary(self) -> str:
        counts = {"already there": self.already_there, "skipped": self.skipped}
        others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"Imported {self.imported:,} conversation{'s' * (self.imported != 1)}{others}."


class ChatImports(Service):
    def __init__(self, store: Store, builder: Builder) -> None:
        super().__init__(store)
        self._builder = builder

    async def run(self, user: User, path: Path, on_progress: Callable[[int], None]) -> Outcome:
        """`on_progress` gets the number of conversations that were dealt with so far."""
        outcome, agent = Outcome(), await usable_agent(user, None)
        uploads = await asyncio.to_thread(Uploads, path, self._builder.attachments, user)
        with closing(uploads):
            async with aclosing(_read_apart(path, self.limits.import_bytes)) as records:
                async for record in records:
                    if isinstance(record, Head):
                        await self._import(_Job(user, agent.id, record, records, uploads, outcome))
                    elif isinstance(record, Skipped):
                        outcome.skip(record.title, record.reason)
                    elif isinstance(record, Unreadable):
                        outcome.note(record.reason)
                    on_progress(outcome.imported + outcome.already_there + outcome.skipped)
        if not (outcome.imported or outcome.already_there):
            raise Refusal(
                Code.INVALID,
                " ".join(["Nothing was imported.", *(outcome.notes[:5] or ["The export is empty."])]),
            )
        if outcome.missing_uploads:
            outcome.notes.append(
                f"{outcome.missing_uploads:,} attachments are not in the export, or could not be stored."
            )
        return outcome

    async def _import(self, job: "_Job") -> None:
        """Items that it leaves unread are passed over by the caller."""
        head, outcome = job.head, job.outcome
        name, own_id = head.title or UNTITLED, split_id(head.source_id)
        receipt = await Receipt.get_or_none(owner_id=job.user.id, key=job.key)
        if receipt or (own_id and await access.find_visible(Conversation, job.user.id, own_id[1])):
            outcome.already_there += 1
            if receipt and int(receipt.digest) < head.item_count:
                outcome.note(f'"{name}" has grown since it was imported. Delete it here to import it anew.')
        elif head.version_count > self.limits.versions:
            outcome.skip(name, f"it has more than {self.limits.versions:,} versions of turns")
        else:
            try:
                await self._write(job)
                outcome.imported += 1
            except IntegrityError:  # Another import of the same file took its key.
                outcome.already_there += 1
            except Refusal as refusal:
                outcome.skip(name, refusal.message)

    @background_command
    async def _write(self, job: "_Job") -> None:
        head = job.head
        metadata = checked_metadata(head.metadata or {}, self.limits, "metadata")
        async with self._builder.unlisted(job.user.id, job.agent_id) as built:
            turns, items, characters = list[Turn](), list[Item](), 0
            for _ in range(head.item_count):
                placed = await anext(job.records)
                assert isinstance(placed, Placed)
                if placed.turn is not None:
                    turns.append(
                        Turn(
                            id=placed.turn_id,
                            conversation_id=built.id,
                            position=placed.position,
                            **placed.turn,
                        )
                    )
                items.append(await self._item(job, built, placed))
                characters += len(items[-1].text)
                is_last = placed.position == head.item_count - 1
                if (
                    is_last
                    or len(items) == ITEMS_AT_A_TIME
                    or characters > CHARACTERS_AT_A_TIME
                    or placed.part.uploads
                ):
                    await self._builder.append(built, turns, items, job.attachments)
                    turns, items, characters = [], [], 0
            async with self._builder.writing(built) as change:
                start = excerpt(head.first_text, EXCERPT_CHARACTERS)
                change.set(excerpt=start, **head.columns)
                source = TitleSource.GENERATED if head.title else TitleSource.EXCERPT
                await set_title(change, head.title or start or UNTITLED, source)
                await set_metadata(change, metadata)
                await Receipt.create(
                    owner_id=job.user.id, conversation_id=built.id, key=job.key, digest=str(head.item_count)
                )
                await change.finish()

    async def _item(self, job: "_Job", built: Conversation, placed: Placed) -> Item:
        part, data, text = placed.part, placed.part.data, placed.part.text
        if len(text) > self.limits.reply_characters:
            raise Refusal(
                Code.TOO_LONG, f"a message has more than {self.limits.reply_characters:,} characters"
            )
        if isinstance(data, UserMessageData) and data.metadata:
            data = replace(data, metadata=checked_metadata(data.metadata, self.limits, "metadata"))
        for upload in part.uploads:
            if upload.key not in job.attachments and (stored := await job.uploads.store(upload)):
                job.attachments[upload.key] = stored
        kept = [upload.key for upload in part.uploads if upload.key in job.attachments]
        if missing := [storable(upload.name) for upload in part.uploads if upload.key not in kept]:
            job.outcome.missing_uploads += len(missing)
            text = f"{text}\n\n[Not imported: {', '.join(missing)}]".lstrip()
        if isinstance(data, FileData) and (len(kept) != 1 or not job.attachments[kept[0]].file_id):
            data = NoticeData(kind=NoticeKind.FILE_NOT_IMPORTED, domains=[])
            text = f"The agent showed the file {part.text}, which the export does not hold."
        if isinstance(data, WithAttachments):
            data = replace(data, attachment_ids=tuple(kept))
        item = Item(
            conversation_id=built.id,
            turn_id=placed.turn_id,
            position=placed.position,
            created_at=part.at,
            status=part.status,
            text=text,
        )
        data.put_in(item)
        return item


@dataclass
class _Job:
    """One conversation."""

    user: User
    agent_id: UUID
    head: Head
    records: AsyncIterator[Record]
    uploads: Uploads
    outcome: Outcome
    attachments: dict[str, Attachment] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """Its receipt goes with the conversation, so one that was deleted can be imported again."""
        return f"import {digest(self.head.source_id)}"


async def _read_apart(path: Path, most_bytes: int) -> AsyncGenerator[Record, None]:
    """The pipe is short, so the reader stays only a little ahead, whatever the file's size."""
    command = [sys.executable, "-P", "-m", _READER, str(path), str(most_bytes)]
    process = await asyncio.create_subprocess_exec(
        *command, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE
    )
    assert process.stdout
    lower_priority(process.pid)
    try:
        with suppress(asyncio.IncompleteReadError):
            while True:
                size = int.from_bytes(await process.stdout.readexactly(8))
                yield pickle.loads(await process.stdout.readexactly(size))
        if await process.wait():
            raise RuntimeError(f"The process that reads an export ended with status {process.returncode}.")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
