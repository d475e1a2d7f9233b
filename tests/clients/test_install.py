"""What `pip install` gives, away from the checkout. Only its dependencies come from this environment."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import httpx
import pytest

from tests.clients.demos import InstalledDemo
from tests.support.client import Client
from tests.support.documents import ROOT
from tests.support.postgres import free_port
from tests.support.servers import environment
from tests.support.waiting import eventually

OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it would be committed now, so that building leaves nothing in the real one."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if name and os.path.lexists(ROOT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@pkg.test", "-c", "commit.gpgsign=false"]
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", *identity, "commit", "--no-verify", "--message=Copy", cwd=copy)
    return copy


def from_wheel(repository, folder):
    shutil.copytree(repository, folder / "source", symlinks=True)
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, folder / "source")
    shutil.rmtree(folder / "source")
    [wheel] = folder.glob("antiphon-*.whl")
    return wheel


def from_git(repository, _):
    return f"git+{repository.as_uri()}"


@cache
def installed(source, repository):
    """A virtual environment."""
    folder = repository.with_name(source.__name__)
    home = folder / "environment"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    # A folder named in a .pth has its own .pth files left unread, so the checkout stays off the path.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "bin/python"
    run(
        python,
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--ignore-installed",
        "--no-compile",
        source(repository, folder),
    )
    return home


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.mark.parametrize("source", [from_wheel, pytest.param(from_git, marks=pytest.mark.thorough)])
@pytest.mark.long
def test_an_installed_server_streams_a_reply(source, repository, tmp_path, stack, monkeypatch):
    home = installed(source, repository)
    python, packages = home / "bin/python", Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    origin = run(python, "-c", "import antiphon.schema; print(antiphon.schema.__file__)")
    assert origin.startswith(str(packages))
    sources = repository / "src/antiphon"
    shipped = [
        Path(folder, name).relative_to(sources)
        for folder, _, names in os.walk(sources, followlinks=True)
        for name in names
    ]
    assert [path for path in shipped if not (packages / "antiphon" / path).is_file()] == []

    monkeypatch.setattr(sys, "executable", str(python))
    demo = stack.enter_context(InstalledDemo({"data_dir": tmp_path / "data", "database": None}))
    visitor = demo.visitor()
    chat = visitor.start("slow 10000")
    chat.until(lambda: len(chat.of_type("TextAppended")) >= 2)
    assert chat.stop().said[1].startswith("Counting slowly:")
    assert "<html" in visitor.http.get("/graphql").text.lower()
    assert run(home / "bin/antiphon", "--version").strip()[0].isdigit()


def test_the_fastapi_example_runs_from_a_wheel(repository, model, stack):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    shutil.copy(ROOT / "examples/fastapi_app.py", ".")
    command = [
        installed(from_wheel, repository) / "bin/python",
        "-m",
        "uvicorn",
        "fastapi_app:app",
        f"--port={port}",
    ]
    process = stack.enter_context(
        subprocess.Popen(command, env=environment(model="scripted", model_url=model.url))
    )
    stack.callback(process.terminate)

    def log_in():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.post(f"{url}/login", json={"name": "bob", "password": "example"}, trust_env=False)

    bob = stack.enter_context(closing(Client(f"{url}/ai", eventually(log_in, 120).json()["token"])))
    chat = bob.start("What is open?")
    call = model.next_call()
    call.use_tool("list_tickets", {})
    call.finish()
    call = model.next_call()
    assert [ticket["title"] for ticket in json.loads(call.tool_results[0])] == ["The disk is full"]
    call.reply("One ticket.")
    assert chat.until_status("IDLE").said[-1] == "One ticket."
