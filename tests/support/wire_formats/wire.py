import json
from uuid import uuid4

SIGNATURE = "c2lnbmVkIHJlYXNvbmluZyEh"


class Wire:
    base_path = ""

    def __init__(self, body):
        self.body = body

    def error_event(self, error):
        return frame(error)


def frame(payload):
    """ASCII JSON, which can carry NUL and lone surrogates."""
    return f"data: {json.dumps(payload, separators=(',', ':'))}\n\n"


def event(kind, **fields):
    return f"event: {kind}\n{frame({'type': kind, **fields})}"


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:16]}"


def text_of(content):
    return "\n".join(_texts_in(content))


def user_texts_in(messages):
    """Block by block, since what a user says twice in a row is sent as one message."""
    return [text for each in messages if each.get("role") == "user" for text in _texts_in(each["content"])]


def _texts_in(content):
    """Content is a string or a list of blocks."""
    return (
        [content] if isinstance(content, str) else [each["text"] for each in content or () if "text" in each]
    )
