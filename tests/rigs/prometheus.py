"""A real Prometheus and a real Alertmanager, on loopback.

with Prometheus("127.0.0.1:8700") as prometheus:
    [(labels, value)] = prometheus.wait('emberwatch_records_total{outcome="matched"} > 0')
"""

import json
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.rigs.programs import free_port, require, wait_for


def promtool(*arguments, stdin=None):
    """Fail with promtool's own words unless it is content."""
    command = [require(shutil.which("promtool"), "promtool"), *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


class _Server:
    def __init__(self, program, config, *flags):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="emberwatch-prometheus-"))
        (self.folder / "config.yml").write_text(json.dumps(config))
        listen = f"--web.listen-address=127.0.0.1:{self.port}"
        self.command = [program, "--config.file=config.yml", listen, *flags]
        self.client = httpx.Client(base_url=self.url, timeout=60)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stderr=log)
        try:
            wait_for(self._ready, f"{self.command[0]} to start")
        except BaseException:
            self.stop()
            raise

    def _ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/-/ready").is_success

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.client.close()
        shutil.rmtree(self.folder)


class Prometheus(_Server):
    """Scrapes each HOST:PORT every second, as the job "emberwatch"."""

    def __init__(self, *targets, token=None):
        job = {"job_name": "emberwatch", "static_configs": [{"targets": targets}]}
        if token:
            job["authorization"] = {"credentials": token}
        config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
        program = require(shutil.which("prometheus"), "Prometheus")
        super().__init__(program, config, "--storage.tsdb.path=data")

    def query(self, expression):
        """A (labels, value) for each series."""
        reply = self.client.get("/api/v1/query", params={"query": expression}).json()
        assert reply["status"] == "success", reply
        return [(row["metric"], float(row["value"][1])) for row in reply["data"]["result"]]

    def wait(self, expression, seconds=120):
        return wait_for(lambda: self.query(expression), f"Prometheus to have {expression}", seconds)


class Alertmanager(_Server):
    def __init__(self):
        found = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
        config = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
        alone = "--cluster.listen-address="
        super().__init__(require(found, "Alertmanager"), config, "--storage.path=data", alone)

    def firing(self):
        return self.client.get("/api/v2/alerts").json()
