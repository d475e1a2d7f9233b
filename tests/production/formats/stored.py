import json
import lzma
from pathlib import Path

FOLDER = Path(__file__).parent
VERSIONS = sorted(int(path.name) for path in FOLDER.glob("[0-9]*"))
NEVER_PRUNE = {"keep_events_days": 100_000}


def unpack(data_dir, version=None):
    """Returns what the database holds."""
    folder = FOLDER / str(version or VERSIONS[-1])
    data_dir.mkdir(exist_ok=True)
    (data_dir / "antiphon.db").write_bytes(lzma.decompress((folder / "antiphon.db.xz").read_bytes()))
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def check_readings(server, expected):
    ada = server.client(token=expected["tokens"]["ada"])
    for reading in expected["readings"]:
        assert ada.query(reading["query"], **reading["variables"]) == reading["data"]
    assert ada.http.get(f"/images/{expected['image']['id']}").content.hex() == expected["image"]["hex"]
    return ada
