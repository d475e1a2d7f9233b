"""Programs that some tests need and that pip cannot install."""

import os
import shutil
from pathlib import Path

import pytest

_DEBIAN_PACKAGES = {
    "bwrap": "bubblewrap",
    "chromium": "chromium",
    "curl": "curl",
    "initdb": "postgresql",
    "node": "nodejs",
    "npm": "npm",
}


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    install = f"sudo apt-get install {_DEBIAN_PACKAGES[program]}"
    # Debian keeps PostgreSQL's server programs off the PATH.
    postgresql = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if path := shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), *map(str, postgresql)])):
        return path
    message = f"{program} is not installed. On Debian or Ubuntu: {install}"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
