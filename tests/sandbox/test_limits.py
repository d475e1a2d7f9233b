def test_a_command_is_stopped_at_the_time_limit(open_tools):
    result = open_tools(timeout_seconds=0.2).shell("sleep 600")
    assert result.is_failure
    assert result.text == "The command was stopped at the time limit of 0.2 seconds."


def test_one_process_cannot_pass_the_memory_limit(open_tools):
    assert "MemoryError" in open_tools(max_memory_bytes="64 MiB").python("bytearray(100 * 2**20)").output


def test_several_processes_share_the_memory_limit(open_tools):
    code = "import os, time; os.fork(); os.fork(); held = b'x' * 30 * 2**20; time.sleep(600)"
    result = open_tools(max_memory_bytes="64 MiB", timeout_seconds=30).python(code)
    assert "stopped at the memory limit" in result.text


def test_temporary_files_are_bounded(open_tools):
    tools = open_tools(max_memory_bytes="32 MiB")
    result = tools.shell("head -c 40M /dev/zero >/tmp/a; head -c 40M /dev/zero >/dev/shm/a")
    assert result.output.count("No space left") == 2


def test_a_file_cannot_pass_the_size_limit(open_tools):
    tools = open_tools(max_file_bytes=1024)
    assert "a file reached the limit of 1,024 bytes" in tools.shell("head -c 5000 /dev/zero >big").text
    assert [entry.size for entry in tools.workspaces.list("one", "")] == [1024]


def test_processes_are_limited(open_tools):
    code = "import os\nfor _ in range(200): os.posix_spawn('/bin/sleep', ['sleep', '600'], {})"
    assert "BlockingIOError" in open_tools(max_processes=100).python(code).output


def test_long_output_keeps_its_start_and_its_end(open_tools):
    result = open_tools(max_output_bytes=10).shell("seq 100000; echo the error; exit 1")
    assert result.output == "1\n2\n3\n4\n5\n"
    assert result.text.startswith("[580,703 bytes of output were left out")
    assert result.text.endswith("100000\nthe error\nExit status 1.")


def test_output_just_past_the_limit_loses_nothing(open_tools):
    result = open_tools(max_output_bytes=4).shell("echo café au lait")
    assert (result.output, result.text) == ("café au lait\n", "")


def test_endless_output_is_stopped(tools):
    result = tools.shell("yes")
    assert result.text.endswith("The command was stopped at the output limit.")
    assert len(result.output + result.text) < 300_000


def test_a_workspace_cannot_grow_past_its_quota_and_can_be_emptied(open_tools):
    tools = open_tools(max_workspace_bytes="1 MiB", timeout_seconds=60)
    assert "stopped at the workspace's limit" in tools.shell("head -c 2M /dev/zero >~/a; sleep 600").text
    refused = tools.shell("echo more >b")
    assert (refused.is_failure, "no file could grow" in refused.text) == (True, True)
    tools.shell("rm ~/a")
    assert tools.shell("echo more >b; cat b") == type(refused)("more\n", "", False)


def test_a_command_yields_the_processor_and_has_its_system_calls_filtered(tools):
    code = """import ctypes, os, threading
libc = ctypes.CDLL(None, use_errno=True)
threading.Thread().start()
print(os.nice(0) >= 10, libc.unshare(0), ctypes.get_errno())"""
    assert tools.python(code).output == "True -1 1\n"
