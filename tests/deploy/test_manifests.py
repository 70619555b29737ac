"""What can be checked of the containers without running one."""

import re
import shutil
import subprocess
from pathlib import Path

import yaml

from emberwatch_service.settings import Settings

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())


def test_every_published_port_is_on_loopback():
    ports = [port for service in COMPOSE["services"].values() for port in service.get("ports", ())]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)


def test_no_password_has_a_default_and_the_script_makes_each_once(tmp_path):
    needed = set()
    for service in COMPOSE["services"].values():
        for name, value in service.get("environment", {}).items():
            if "PASSWORD" in name or "TOKEN" in name:
                needed.add(re.fullmatch(r"\$\{(\w+):\?.+\}", value)[1])
    script, written = shutil.copy(DEPLOY / "make-env.sh", tmp_path), tmp_path / ".env"
    subprocess.run([script], check=True)
    first = written.read_text()
    made = dict(line.split("=") for line in first.splitlines())
    assert made.keys() == needed
    assert len(set(made.values())) == len(made) and min(map(len, made.values())) >= 32
    assert written.stat().st_mode & 0o077 == 0
    assert subprocess.run([script], capture_output=True).returncode != 0
    assert written.read_text() == first


def test_every_mounted_file_exists():
    mounts = [m for service in COMPOSE["services"].values() for m in service.get("volumes", ())]
    local = [mount.split(":")[0] for mount in mounts if mount.startswith(".")]
    assert local and all((DEPLOY / path).exists() for path in local)


def test_every_variable_is_a_real_setting():
    files = [DEPLOY / "compose.yaml", DEPLOY.parent / "Dockerfile", *DEPLOY.glob("kubernetes/*")]
    used = {name for path in files for name in re.findall(r"EMBERWATCH_(\w+)", path.read_text())}
    assert used <= {name.upper() for name in Settings.model_fields} | {"CONFIG"}


def test_the_sample_settings_load_once_uncommented(tmp_path):
    _, *lines = (DEPLOY / "emberwatch.toml").read_text().splitlines()
    path = tmp_path / "emberwatch.toml"
    path.write_text("\n".join(line.removeprefix("# ") for line in lines))
    assert [route.kind for route in Settings.load({"config": path}).routes] == ["slack"]
