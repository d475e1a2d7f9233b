"""PostgreSQL as hosts offer it: behind a pooler, and with libpq's options in the URL."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from antiphon.engine.storage.postgres_url import connection_arguments
from tests.production.forked import antiphon
from tests.support.postgres import free_port
from tests.support.programs import need
from tests.support.waiting import eventually

pytestmark = pytest.mark.postgres


@pytest.fixture
def pooled(cluster, place, stack):
    """The test's database, through PgBouncer in session mode with its default settings."""
    port, folder = free_port(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    (folder / "users").write_text('"antiphon" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\npool_mode = session\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = {folder / 'users'}\ndefault_pool_size = 40\n"
    )
    command = [need("pgbouncer"), "--quiet", folder / "pgbouncer.ini"]
    process = stack.enter_context(subprocess.Popen(command, user="nobody" if os.geteuid() == 0 else None))
    stack.callback(process.kill)

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_listening)
    return place["database"].replace(f":{cluster.port}/", f":{port}/")


def test_two_nodes_work_through_pgbouncer_across_a_restart(pooled, serve, model):
    first, second = serve(database=pooled), serve(database=pooled)
    chat = second.client().follow(first.client().start("Go").id)
    call = model.next_call()
    call.use_tool("save_memory", {"name": "pet", "text": "A gecko"})
    call.finish()
    model.next_call().say("Saved")
    chat.until_said("Saved")

    first.restart()
    model.next_call().reply("Done")

    assert chat.until_status("IDLE").said == ["Go", "Saved", "Done"]


def test_every_command_takes_the_options_that_psql_takes(place, serve, echo, tmp_path):
    url = f"{place['database']}?channel_binding=prefer&connect_timeout=10&keepalives=1&gssencmode=disable"

    assert serve(database=url).client().start("A").until_status("IDLE").said == ["A", "Re: A"]
    assert antiphon("backup", tmp_path / "saved", data_dir=tmp_path, database=url).returncode == 0


def test_channel_binding_never_leaves_the_connection_without_tls(caplog):
    for given, used in [
        ("", "require"),
        ("&sslmode=prefer", "require"),
        ("&sslmode=verify-full", "verify-full"),
    ]:
        assert (
            f"sslmode={used}" in connection_arguments(f"postgres:///db?channel_binding=require{given}")["dsn"]
        )
    assert caplog.text.count("which the driver lacks") == 2


@pytest.mark.parametrize("option", ["connect_timeout=soon", "require_auth=scram-sha-256"])
def test_an_option_that_cannot_be_met_is_named(place, option):
    done = antiphon("user", "list", **place | {"database": f"{place['database']}?{option}"})
    assert (done.returncode, f"`{option.partition('=')[0]}`" in done.stderr) == (1, True), done.stderr
