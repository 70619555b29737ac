"""Emberwatch as its users run it: in processes of its own."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from tests.rigs.programs import EMBERWATCH, free_port, wait_for


def environment(settings):
    """Only these settings, whatever the developer's shell holds."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("EMBERWATCH_")}
    return kept | {f"EMBERWATCH_{name.upper()}": str(value) for name, value in settings.items()}


def command(*arguments, **settings):
    """Run a command to its end, and return what it prints with `--json`."""
    done = subprocess.run(
        [*EMBERWATCH, *map(str, arguments), "--json"],
        env=environment(settings),
        capture_output=True,
        text=True,
        timeout=280,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


class Service:
    """`emberwatch run`, which can be started again after it ends. Keywords are settings."""

    def __init__(self, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._arguments = ["run", "--port", str(self.port), *map(str, arguments)]
        self._environment = environment(settings)
        self._folder = tempfile.TemporaryDirectory(prefix="emberwatch-service-")
        self._log = Path(self._folder.name, "log")
        self._client = httpx.Client(base_url=self.url, trust_env=False, timeout=30)

    def start(self, *arguments):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*EMBERWATCH, *self._arguments, *arguments],
                env=self._environment,
                cwd=self._folder.name,
                stdout=log,
                stderr=log,
            )
        return self

    def log(self):
        return self._log.read_text()

    def get(self, path, **parameters):
        """The response, or None if the service does not answer."""
        try:
            return self._client.get(path, params=parameters)
        except httpx.TransportError:
            return None

    def answers(self, path="/readyz"):
        response = self.get(path)
        return response is not None and response.status_code == 200

    def until(self, check, what, seconds=180):
        """Wait for something, for as long as the service is alive."""

        def checked():
            assert self.process.poll() is None, f"the service ended:\n{self.log()[-4000:]}"
            return check() or time.sleep(0.1)

        try:
            return wait_for(checked, what, seconds)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.log()[-4000:]}") from None

    def until_ready(self):
        self.until(self.answers, "readiness")
        return self

    def until_problem(self, words):
        def failing():
            response = self.get("/readyz")
            return response is not None and response.status_code == 503 and words in response.text

        self.until(failing, f"readiness to fail with {words!r}")

    def wait(self):
        """Wait for it to end, and return its exit status."""
        return self.process.wait(timeout=240)

    def terminate(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()
        self._client.close()
        self._folder.cleanup()
