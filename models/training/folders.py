"""Finishes a model folder."""

from pathlib import Path

import msgspec

from emberwatch_models.classifier.manifest import Trained, checksum
from emberwatch_models.errors import UserError


def make_empty(folder: Path) -> None:
    """A model is never written over another, which a running service may be reading."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot make the folder {folder}: {error.strerror}") from error
    if any(folder.iterdir()):
        raise UserError(f"{folder} is not empty: choose a new folder for the model")


def seal(folder: Path, manifest: Trained) -> None:
    """Write `model.json`, with the checksum of each file beside it."""
    files = {p.name: checksum(p) for p in sorted(folder.iterdir()) if p.name != "model.json"}
    sealed = msgspec.json.encode(msgspec.structs.replace(manifest, files=files))
    (folder / "model.json").write_bytes(msgspec.json.format(sealed, indent=0) + b"\n")
