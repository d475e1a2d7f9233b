"""`antiphon import --url`: the files are sent to a server, which reads them."""

import json
import platform
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import httpx

from antiphon.cli.common import fail
from antiphon.cli.progress import Stages
from antiphon.trackers.files.finding import File
from antiphon.trackers.files.source import BadFile, ReadOptions

BLOCK_BYTES = 256 * 1024


def import_remotely(
    url: str, token: str, project: str, files: Sequence[File], options: ReadOptions, stages: Stages
) -> tuple[str, list[str]]:
    """Returns the summary and the notes."""
    boundary = secrets.token_hex(16)
    given = {name: value for name, value in asdict(options).items() if value}
    try:
        # The sizes are fixed now, because a run that is still at work goes on writing its files.
        parts = [(_head(boundary, file), file, file.path.stat().st_size) for file in files]
        end = f"\r\n--{boundary}--\r\n".encode()
        length = sum(len(head) + size for head, _, size in parts) + len(end)
        return post_import(
            url,
            "/imports",
            token,
            stages,
            chain(_blocks(parts, stages, length), [end]),
            {"Content-Type": f"multipart/form-data; boundary={boundary}", "Content-Length": str(length)},
            {"project": project, "machine": platform.node() or "here", **given},
        )
    except OSError as error:
        raise BadFile(f"{error.filename}: {error.strerror}.") from error


def post_import(
    url: str,
    path: str,
    token: str,
    stages: Stages,
    content: Iterable[bytes],
    headers: dict[str, str] | None = None,
    parameters: dict[str, Any] | None = None,
) -> tuple[str, list[str]]:
    """Returns the summary and the notes."""
    try:
        with httpx.stream(
            "POST",
            url.rstrip("/").removesuffix("/graphql") + path,
            params=parameters,
            headers={"Authorization": f"Bearer {token}", "Accept": "application/x-ndjson", **(headers or {})},
            content=content,
            timeout=httpx.Timeout(600, connect=10),
        ) as response:
            result = _last_line(response, stages)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fail(f"The request to {url} failed ({str(error) or type(error).__name__}). It is safe to try again.")
    if "summary" not in result:
        fail(result["errors"][0]["message"])
    return result["summary"], result["notes"]


def _head(boundary: str, file: File) -> bytes:
    field = f"in-folder-{file.depth}" if file.depth else "file"
    name = str(file.place).translate({ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A", ord("\\"): "%5C"})
    disposition = f'Content-Disposition: form-data; name="{field}"; filename="{name}"'
    return f"\r\n--{boundary}\r\n{disposition}\r\n\r\n".encode(errors="replace")


def _blocks(parts: Sequence[tuple[bytes, File, int]], stages: Stages, total: int) -> Iterator[bytes]:
    """One file is open at a time, which httpx's own encoder does not allow."""
    for head, file, left in parts:
        yield head
        with file.path.open("rb") as content:
            while block := content.read(min(left, BLOCK_BYTES)):
                left -= len(block)
                stages.advance("sending", len(block), total)
                yield block
        if left:
            raise BadFile(f"{file.shown}: it became shorter while it was being sent.")


def _last_line(response: httpx.Response, stages: Stages) -> dict[str, Any]:
    if "json" in response.headers.get("content-type", ""):
        for line in map(json.loads, response.iter_lines()):
            if isinstance(line, dict) and line.keys() & {"summary", "errors"}:
                return line
            if isinstance(line, dict) and "progress" in line:
                stages.set(**line["progress"])
    message = f"That address did not answer as Antiphon does (HTTP {response.status_code}). Check --url."
    return {"errors": [{"message": message}]}
