"""`python -m tests.production.formats N` stores a database of the current format as version N.

Run it when a release adds a migration. The folders of released versions never change.
"""

import json
import lzma
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.production.forked import Node
from tests.production.formats.filling import fill
from tests.support.scripted_model import ScriptedModel

[version] = map(int, sys.argv[1:])
folder = Path(__file__).parent / str(version)

with tempfile.TemporaryDirectory() as data_dir, ScriptedModel() as model, socket.socket() as receiver:
    receiver.bind(("127.0.0.1", 0))  # It never listens, so each delivery fails at once.
    settings = {
        "models": {"default": {"name": "scripted", "url": model.url}},
        "sandbox": {"hosts": {"hooks.test": f"127.0.0.1:{receiver.getsockname()[1]}"}},
        "webhook": {"retry_seconds": []},
    }
    with Node(data_dir=data_dir, **settings) as node:
        expected = fill(node, model)
        node.kill()
    with closing(sqlite3.connect(Path(data_dir, "antiphon.db"), isolation_level=None)) as database:
        # The lease must have run out by any machine's clock.
        database.execute("UPDATE conversation SET lease_until = 1 WHERE lease_until > 0")
    folder.mkdir(exist_ok=True)
    (folder / "antiphon.db.xz").write_bytes(lzma.compress(Path(data_dir, "antiphon.db").read_bytes()))
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
