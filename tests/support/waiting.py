import time

from tests.support.sockets import WAIT_SECONDS


def eventually(condition):
    """For the few changes that no stream announces. Returns the condition's value."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.02)
    return value
