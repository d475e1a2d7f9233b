import asyncio
from datetime import datetime
from uuid import UUID

from antiphon.engine.core.ids import public_id
from antiphon.schema.context import Context
from antiphon.schema.describe import attribute, object_type


@object_type
class WorkspaceFile:
    """A file or a directory that the agent made in a conversation's workspace."""

    name: str = attribute("The last part of its path.")
    path: str = attribute("From the top of the workspace, with `/` between its parts.")
    is_directory: bool = attribute("Pass its path to `files` to look inside.")
    size: float = attribute("In bytes. A whole number that can outgrow Int.")
    modified_at: datetime = attribute("When it was last written.")
    url: str | None = attribute("Downloads it without a token, for at least a day. Null for a directory.")


async def list_files(context: Context, conversation_id: UUID, directory: str) -> list[WorkspaceFile] | None:
    engine = context.engine
    try:
        entries = await asyncio.to_thread(engine.sandbox.workspaces.list, conversation_id.hex, directory)
    except FileNotFoundError:
        return None
    route = f"/files/{public_id('conv', conversation_id)}"
    return [
        WorkspaceFile(
            name=entry.name,
            path=entry.path,
            is_directory=entry.is_directory,
            size=entry.size,
            modified_at=entry.modified_at,
            url=None if entry.is_directory else context.links.signed(f"{route}/{entry.path}"),
        )
        for entry in entries
    ]
