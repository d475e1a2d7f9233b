import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios

from tests.support.client import WAIT_SECONDS
from tests.support.servers import environment

_STYLE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def chat_process(client, *arguments, **streams):
    return subprocess.Popen(
        [sys.executable, "-m", "antiphon", "chat", *arguments],
        env=environment(url=client.url, token=client.token) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        # A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )


class Terminal:
    """`antiphon chat` on a pseudo-terminal."""

    def __init__(self, client, *arguments):
        self._screen, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.process = chat_process(client, *arguments, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.raw = b""
        self._seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def expect(self, text):
        """Read on until the text is drawn. Spaces are ignored: a redraw can move the cursor instead."""
        wanted = "".join(text.split())
        while True:
            drawn = "".join(_STYLE.sub("", self.raw.decode(errors="ignore")).split())
            if (found := drawn.find(wanted, self._seen)) >= 0:
                self._seen = found + len(wanted)
                return
            assert select.select([self._screen], [], [], WAIT_SECONDS)[0], f"No {text!r} in {drawn[-600:]}"
            self.raw += os.read(self._screen, 65536)
