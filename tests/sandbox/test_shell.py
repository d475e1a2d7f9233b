import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import need


def test_output_is_streamed_in_order_and_a_failure_has_its_status(tools):
    result = tools.shell(
        r"echo one; echo two >/dev/stderr; printf 'caf\xc3'; sleep .05; printf '\xa9\0\xff'; exit 3"
    )
    assert (result.output, result.text, result.is_failure) == (
        "one\ntwo\ncafé\ufffd\ufffd",
        "Exit status 3.",
        True,
    )


def test_a_command_has_no_input_and_ordinary_pipes(tools):
    result = tools.shell("cat; yes | head -n 1")
    assert (result.output, result.text, result.is_failure) == ("y\n", "", False)


def test_a_command_may_be_longer_than_an_argument_but_may_not_hold_nul(tools):
    assert tools.shell(f"wc -c <<END\n{'x' * 300_000}\nEND").output == "300001\n"
    assert "NUL" in tools.shell("echo \0").text


def test_pip_installs_while_granted_and_the_package_stays(site, open_tools):
    site.publish("demo")
    tools = open_tools(environment={"PIP_INDEX_URL": "https://pkg.test/simple/"})
    refused = tools.shell("pip install demo")
    assert refused.is_failure
    assert "To ask the user for pkg.test" in refused.text
    installed = tools.shell("pip install demo", "pkg.test")
    assert not installed.is_failure, installed
    later = open_tools().shell("demo; python3 -c 'import demo; print(demo.GREETING)'")
    assert later.output == "Hello from demo\n" * 2
    assert tools.workspaces.list("one", "") == []
    assert "No module named 'demo'" in tools.shell("python -c 'import demo'", workspace="two").output


def test_nothing_of_the_server_s_environment_is_visible(open_tools, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "hunter2")
    result = open_tools(environment={"GREETING": "it's $HOME"}).shell(
        "env; cat /proc/*/environ /proc/*/cmdline"
    )
    assert "GREETING=it's $HOME" in result.output
    assert "hunter2" not in result.output


def test_the_server_s_files_and_other_workspaces_are_not_visible(tools, tmp_path):
    tools.shell("echo kept | tee note ~/note /tmp/note")
    assert tools.shell("cat note ~/note; ls /tmp").output == "kept\nkept\n"
    paths = f"note ~/note {tmp_path} {__file__} /etc/shadow"
    assert tools.shell(f"ls -d {paths} 2>/dev/null", workspace="two").output == ""


def test_hidden_paths_are_invisible_under_a_mounted_directory(open_tools):
    library = Path(os.__file__).resolve().parent
    command = f"cat {library}/this.py {library}/wsgiref/util.py 2>/dev/null"
    assert open_tools().shell(command).output
    hidden = [library / "this.py", library / "wsgiref", library / "wsgiref/util.py", library / "absent"]
    assert open_tools(hidden=hidden).shell(command).output == ""


def test_a_private_key_in_the_ca_file_stays_outside(site, open_tools, tmp_path):
    result = open_tools(ca_file=tmp_path / "pkg.test.pem").shell("tail -n 40 $SSL_CERT_FILE")
    assert "END CERTIFICATE" in result.output
    assert "PRIVATE KEY" not in result.output


def test_a_command_has_no_privileges_and_writes_only_to_its_own_places(tools):
    uid, capabilities = tools.shell("id -u; grep CapEff /proc/self/status").output.splitlines()
    assert uid != "0"
    assert capabilities.split() == ["CapEff:", "0" * 16]
    places = "/ /usr /etc/passwd /dev /run/environment /opt/lent/pip /tmp /dev/shm /workspace"
    writable = tools.shell(f"for place in {places}; do test -w $place && echo $place; done")
    assert writable.output.split() == ["/tmp", "/dev/shm", "/workspace"]


def test_a_command_cannot_lock_later_ones_out(tools):
    tools.shell("chmod 0 /workspace ~")
    assert tools.shell("pwd").output == "/workspace\n"


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (None, "apt-get install bubblewrap"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "AppArmor"),
        ("echo 'bwrap: Unknown option --size' >&2; exit 1", "0.8 or later"),
    ],
)
def test_without_a_working_bubblewrap_nothing_runs_but_fetch_works(
    site, open_tools, tmp_path, monkeypatch, script, advice
):
    if sys.platform != "linux":
        pytest.skip("Only Linux looks for bubblewrap.")
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    tools = open_tools()
    assert advice in tools.sandbox.shell_problem
    outcome = tools.run(tools.sandbox.shell("one", f": > {tmp_path}/ran", tools.access(), print))
    assert outcome.is_failure
    assert not (tmp_path / "ran").exists()
    assert tools.fetch("https://pkg.test/", "pkg.test").text == "Welcome to pkg.test"


def test_an_ordinary_user_s_sandbox_works_too(tmp_path):
    """Root and other users are isolated by different means, so root also runs some tests as a user."""
    bubblewrap = need("bwrap")
    if os.geteuid() != 0:
        pytest.skip("The other tests have just run as an ordinary user.")
    as_user = [bubblewrap, "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--cap-drop", "ALL"]
    chosen = "pip_installs or privileges or server_s or detached or killed or deleted or ordinary_bash"
    tests = ["pytest", Path(__file__).parent, "-k", chosen, "-p", "no:cacheprovider", "--basetemp", tmp_path]
    run = subprocess.run([*as_user, sys.executable, "-m", *tests], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_command_is_an_ordinary_bash_script(tools):
    result = tools.shell(
        'trap "echo bye" EXIT; [[ $$ == $BASHPID && $BASH_SOURCE == "$0" ]] && kill $$; echo no'
    )
    assert result.output.startswith("bye\n")
    assert result.text == "Exit status 143."
    assert tools.shell("").text == ""
    assert tools.shell("#!/bin/false\necho {1..2}").output == "1 2\n"
