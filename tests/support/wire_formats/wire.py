import json
from uuid import uuid4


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
    """Content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)
