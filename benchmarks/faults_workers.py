"""Workers that are forked with their imports and models loaded, since dozens must be started."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time

from tests.rigs.service import Service

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["benchmarks.faults_preload"])


def _run(arguments: list[str], environment: dict[str, str], folder: str, log: str) -> None:
    from emberwatch_service.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    output = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for stream in (1, 2):
        os.dup2(output, stream)
    sys.argv = ["emberwatch", *arguments]
    sys.exit(main())


class _Forked:
    """As much of `subprocess.Popen` as `Service` uses."""

    def __init__(self, *arguments) -> None:
        self._process = _FORKS.Process(target=_run, args=arguments)
        with _POLLING:
            self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self) -> int | None:
        with _POLLING:
            return self._process.exitcode

    def wait(self, timeout: float = 60) -> int:
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("emberwatch run", timeout)
            time.sleep(0.05)
        return status

    def send_signal(self, number: int) -> None:
        os.kill(self.pid, number)


# An exit status can be read only once, and starting one process polls all the others.
_POLLING = threading.Lock()


class Worker(Service):
    def start(self, *arguments):
        command = [*self._arguments, *arguments]
        self.process = _Forked(command, self._environment, self._folder.name, str(self._log))
        return self
