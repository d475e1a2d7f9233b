import time

from tests.support.sockets import WAIT_SECONDS


def eventually(condition, seconds=WAIT_SECONDS):
    """For the few changes that no stream announces. Returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"It did not come about in {seconds} s."
        time.sleep(0.02)
    return value
