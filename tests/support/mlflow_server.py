"""A real `mlflow server` that asks for a password. It is large, so it has its own virtual environment."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import platformdirs
from filelock import FileLock

# `mlflow` is this package, its web pages and some 400 MB of libraries that the tracking server never imports.
REQUIREMENTS = (
    "mlflow-skinny==3.18.2",
    *("aiohttp<4", "alembic<2", "cryptography<51", "Flask<4", "Flask-CORS<7", "Flask-WTF<2"),
    *("graphene<4", "huey<4", "pandas<4", "sqlalchemy<3"),
)
USERNAME, PASSWORD = "admin", "only-for-these-tests"


@dataclass(frozen=True)
class MlflowServer:
    url: str

    @property
    def settings(self):
        return {"url": self.url, "username": USERNAME, "password": PASSWORD, "timeout_seconds": 120}

    def call(self, path, **body):
        address = f"{self.url}/api/2.0/mlflow/{path}"
        return (
            httpx.post(address, json=body, auth=(USERNAME, PASSWORD), timeout=120).raise_for_status().json()
        )


def mlflow_python():
    cache = platformdirs.user_cache_path("antiphon-tests", ensure_exists=True)
    version = hashlib.sha256(f"{REQUIREMENTS} {sys.version}".encode()).hexdigest()[:12]
    home = cache / f"mlflow-{version}"
    python = home / "bin" / "python"
    with FileLock(cache / "mlflow.lock"):
        if not (home / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "--quiet", "--no-compile", *REQUIREMENTS], check=True
            )
            (home / "installed").touch()
    return python


@contextmanager
def filled_mlflow_server(folder):
    python = mlflow_python()
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    (folder / "auth.ini").write_text(
        f"[mlflow]\ndefault_permission = NO_PERMISSIONS\ndatabase_uri = sqlite:///{folder}/auth.db\n"
        f"admin_username = {USERNAME}\nadmin_password = {PASSWORD}\nauth_cache_ttl_seconds = 3600\n"
    )
    environment = {
        "PATH": f"{python.parent}{os.pathsep}{os.defpath}",
        "HOME": str(folder),
        # With these two, MLflow talks to nothing but this server.
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_AUTH_CONFIG_PATH": str(folder / "auth.ini"),
        "MLFLOW_FLASK_SERVER_SECRET_KEY": "only-for-these-tests",
    }
    command = [python, "-m", "mlflow", "server", "--app-name=basic-auth", f"--port={port}", "--workers=1"]
    command.append(f"--backend-store-uri=sqlite:///{folder}/mlflow.db")
    log = folder / "mlflow.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        _wait_until_up(url, process, log)
        client = {
            "MLFLOW_TRACKING_URI": url,
            "MLFLOW_TRACKING_USERNAME": USERNAME,
            "MLFLOW_TRACKING_PASSWORD": PASSWORD,
        }
        fill = [python, "-P", Path(__file__).with_name("mlflow_fill.py")]
        subprocess.run(fill, cwd=folder, env=environment | client, check=True, timeout=600)
        yield MlflowServer(url)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_until_up(url, process, log):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/health").is_success:
                return
        time.sleep(0.2)
    raise RuntimeError(f"MLflow did not start:\n{log.read_text()}")
