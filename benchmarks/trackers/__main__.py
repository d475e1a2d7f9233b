"""The built-in tracker at scale, on a real server: `python -m benchmarks.trackers [imports live filters]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.trackers import filters, imports, live
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import ServerProcess

PARTS = {"imports": imports.measure, "live": live.measure, "filters": filters.measure}


def main() -> None:
    misses = []
    for part in sys.argv[1:] or PARTS:
        with (
            tempfile.TemporaryDirectory() as name,
            ScriptedModel() as model,
            ServerProcess(data_dir=name, model="scripted", model_url=model.url) as server,
        ):
            client = server.client()
            for _ in range(50):
                client.do("createConversation")
            misses += PARTS[part](client, model, Path(name))
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
