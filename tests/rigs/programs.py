"""What every test of a real program needs."""

import os
import socket
import sys
import time

import pytest

EMBERWATCH = [sys.executable, "-m", "emberwatch_service"]


def require(found, what):
    """Skip the test when a program is missing, except in CI, where nothing may skip."""
    if found:
        return found
    if os.environ.get("EMBERWATCH_TEST_EVERYTHING"):
        pytest.fail(f"{what} is not installed, and this run may skip nothing")
    return pytest.skip(f"needs {what}; .ci/run shows how to install it")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_for(check, what, seconds=120):
    """Return the first true result of `check`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := check():
            return result
        time.sleep(0.1)
    raise TimeoutError(f"waited {seconds} s for {what}")
