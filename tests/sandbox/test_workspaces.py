from datetime import UTC, datetime

import pytest

from antiphon.sandbox.workspaces import MAX_ENTRIES, Entry


def read(tools, path):
    with tools.workspaces.open("one", path) as file:
        return file.read()


def test_a_workspace_that_was_never_used_is_empty(tools):
    assert tools.workspaces.list("one", "") == []
    assert tools.workspaces.names() == []
    tools.workspaces.delete("one")
    with pytest.raises(FileNotFoundError):
        read(tools, "note")
    with pytest.raises(ValueError, match="not a workspace's name"):
        tools.workspaces.delete("..")


def test_what_a_command_made_is_listed_and_read(tools):
    tools.shell("mkdir plots; echo z >z; printf loss >plots/a.txt; touch -d 2020-01-02Z plots/a.txt")
    top = tools.workspaces.list("one", "")
    assert [(entry.path, entry.is_directory) for entry in top] == [("plots", True), ("z", False)]
    modified_at = datetime(2020, 1, 2, tzinfo=UTC)
    assert tools.workspaces.list("one", "plots/") == [Entry("a.txt", "plots/a.txt", False, 4, modified_at)]
    assert read(tools, "plots/a.txt") == b"loss"


def test_links_pipes_and_paths_that_lead_out_are_not_found(tools, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    tools.shell(
        f"touch file ~/note; mkdir dir; mkfifo pipe; ln -s {tmp_path} out; ln -s {tmp_path}/secret link"
    )
    assert [entry.name for entry in tools.workspaces.list("one", "")] == ["dir", "file"]
    for path in ("link", "out/secret", "../home/note", f"{tmp_path}/secret", "pipe", "dir", "", "file/x"):
        with pytest.raises(FileNotFoundError):
            read(tools, path)
    for path in ("out", "..", "pipe", "file", "absent", "a\0", "\ud800", "x" * 5000):
        with pytest.raises(FileNotFoundError):
            tools.workspaces.list("one", path)


def test_a_name_that_is_not_utf_8_is_listed_and_read(tools):
    tools.shell(r"printf latin >$'caf\xe9'; touch -d @99999999999999 $'caf\xe9'")
    [entry] = tools.workspaces.list("one", "")
    assert entry.name == r"caf\xe9"
    assert read(tools, entry.path) == b"latin"


def test_a_listing_is_bounded(tools):
    tools.shell("touch {0000..1100}")
    names = [entry.name for entry in tools.workspaces.list("one", "")]
    assert names == [f"{number:04}" for number in range(MAX_ENTRIES)]


def test_a_deep_and_locked_tree_is_deleted_without_following_links(tools, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/file").touch()
    code = f"""
import os
os.symlink("{tmp_path}/kept", "out")
for _ in range(2500):
    os.mkdir("deep"); os.chdir("deep"); os.chmod("..", 0)
"""
    assert not tools.python(code).is_failure
    tools.shell("true", workspace="two")
    tools.workspaces.delete("one")
    assert tools.workspaces.names() == ["two"]
    assert (tmp_path / "kept/file").exists()
