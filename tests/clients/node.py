"""The JavaScript clients and tools, installed when a test first needs them."""

import json
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.support.programs import need

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MODULES = HERE / "node_modules"


def run_to_success(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def install(folder):
    lock_file, installed = folder / "package-lock.json", folder / "node_modules/.installed"
    if not installed.exists() or installed.read_bytes() != lock_file.read_bytes():
        options = ["--install-links=false", "--ignore-scripts", "--no-audit", "--no-fund"]
        run_to_success(need("npm"), "ci", *options, cwd=folder)
        shutil.copy(lock_file, installed)


class Node:
    def __init__(self):
        self.path = need("node")
        with FileLock(HERE / ".install.lock"):
            install(HERE)
            run_to_success(ROOT / "scripts/build-client", cwd=ROOT)
            install(ROOT / "examples/client")

    def command(self, script, *arguments):
        return [self.path, HERE / "scripts" / script, *arguments]

    def run(self, script, *arguments):
        """What the script prints, which is JSON."""
        done = subprocess.run(self.command(script, *arguments), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
