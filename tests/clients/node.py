"""The JavaScript clients and tools, installed when a test first needs them."""

import json
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.support.programs import need

HERE = Path(__file__).parent
MODULES = HERE / "node_modules"


class Node:
    def __init__(self):
        self.path = need("node")
        lock_file, installed = HERE / "package-lock.json", MODULES / ".installed"
        with FileLock(HERE / ".install.lock"):
            if not installed.exists() or installed.read_bytes() != lock_file.read_bytes():
                install = [need("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
                done = subprocess.run(install, cwd=HERE, capture_output=True, text=True, timeout=600)
                assert done.returncode == 0, done.stderr
                shutil.copy(lock_file, installed)

    def command(self, script, *arguments):
        return [self.path, HERE / "scripts" / script, *arguments]

    def run(self, script, *arguments):
        """What the script prints, which is JSON."""
        done = subprocess.run(self.command(script, *arguments), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
