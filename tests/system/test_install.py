"""The demo, from a wheel that is installed outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_built_wheel_runs_the_demo(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def python(*words):
        settings = {"PYTHONPATH": str(site), "EMBERWATCH_DB": str(tmp_path / "mine.db")}
        command = [sys.executable, *words]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True)

    assert python("-c", "import emberwatch_models as m; print(m.__file__)").startswith(str(site))
    shown = python("-m", "emberwatch_service", "demo", "--no-serve", "--json")
    (alert,) = map(json.loads, shown.splitlines())
    assert (alert["kind"], alert["group"], alert["made_up"]) == ("hostility", "migrants", True)
    assert "рынок" in alert["words"]
    assert not (tmp_path / "mine.db").exists()
