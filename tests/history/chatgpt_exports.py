"""Writes conversations in the shape of ChatGPT's export."""

import io
import json
import zipfile

START = 1_700_000_000


def message(role, *parts, metadata=None, recipient="all", **content):
    return {
        "author": {"role": role, "name": None, "metadata": {}},
        "content": content or {"content_type": "text", "parts": list(parts)},
        "status": "finished_successfully",
        "metadata": metadata or {},
        "recipient": recipient,
    }


def conversation(key, title, nodes, current=None, **fields):
    """Each node is its id, its parent's id and its message. They are a minute apart."""
    hidden = message("system", "", metadata={"is_visually_hidden_from_conversation": True})
    mapping = {
        "start": {"id": "start", "message": None, "parent": None, "children": ["root"]},
        "root": {"id": "root", "message": hidden | {"create_time": None}, "parent": "start", "children": []},
    }
    for number, (node, parent, said) in enumerate(nodes, 1):
        said = said | {"id": node, "create_time": START + 60 * number + 0.25}
        mapping[node] = {"id": node, "message": said, "parent": parent, "children": []}
        mapping[parent]["children"].append(node)
    return {
        "title": title,
        "create_time": START,
        "update_time": START + 60 * len(nodes),
        "mapping": mapping,
        "current_node": current or nodes[-1][0],
        "conversation_id": key,
        **fields,
    }


def straight(key, title, *texts):
    """The user and the assistant speak in turn."""
    nodes = [
        (
            f"n{number}",
            f"n{number - 1}" if number else "root",
            message("assistant" if number % 2 else "user", text),
        )
        for number, text in enumerate(texts)
    ]
    return conversation(key, title, nodes)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return packed.getvalue()
