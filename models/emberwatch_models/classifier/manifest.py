"""`model.json`: what a model folder holds and how its stages combine."""

from pathlib import Path
from typing import Literal

import msgspec
import xxhash

from emberwatch_models.classifier.passages import KINDS
from emberwatch_models.classifier.verdicts import GROUP_LABELS, OUTPUTS, POST_LABELS, Attitude
from emberwatch_models.errors import UserError

FORMAT = 1
SHIPPED = Path(__file__).parent / "model"


class Blend(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A calibration: each output's logit is linear * a + encoder * b + bias."""

    linear: list[float]
    encoder: list[float]
    bias: list[float]
    hostility: float = 0.0  # conflict's logit also gains this times the highest P(hostile)

    def __post_init__(self) -> None:
        if {len(self.linear), len(self.encoder), len(self.bias)} != {len(OUTPUTS)}:
            raise ValueError(f"a blend needs {len(OUTPUTS)} weights in each list")


class Trained(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="trained"):
    """A model written by `training`."""

    format: int
    files: dict[str, str]  # name: checksum
    labels: list[str]  # the finer labels that are good enough to report
    alone: dict[str, Blend]  # by kind of passage, when only the linear stage read it
    together: dict[str, Blend]  # by kind of passage, when both did
    calm: dict[str, float]  # by output: a long passage with every logit below skips the encoder

    def __post_init__(self) -> None:
        if unknown := {*self.labels} - {*GROUP_LABELS, *POST_LABELS} or {*self.calm} - {*OUTPUTS}:
            raise ValueError(f"unknown labels {sorted(unknown)}")
        if not {*self.alone} == {*self.together} == {*KINDS}:
            raise ValueError(f"blends are needed for each of {KINDS}")
        needed = {"linear.onnx", "linear.npz"}
        if "encoder.onnx" in self.files:
            needed.add("tokenizer.json")
        if "correction.onnx" in self.files:
            needed.add("correction.npz")
        if missing := needed - {*self.files}:
            raise ValueError(f"files must list {sorted(missing)}")


class Plugged(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="plugged"):
    """A user's own sequence classifier: `model.onnx` and `tokenizer.json`."""

    format: int
    classes: list[Attitude]  # what each of its logits means
    input: Literal["pair", "text"] = "pair"  # "pair" puts the group's name before the text


class _Format(msgspec.Struct):
    format: int


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError as error:
        raise UserError(f"cannot read the model's file {path}: {error.strerror}") from error
    return digest.hexdigest()


def read_manifest(folder: Path) -> Trained | Plugged:
    """Read `model.json`, and refuse files other than those that it was written for."""
    path = folder / "model.json"
    try:
        text = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Format).format) != FORMAT:
            raise UserError(
                f"{path} has format {found} and this release reads format {FORMAT}: "
                "upgrade Emberwatch or retrain the model"
            )
        manifest: Trained | Plugged = msgspec.json.decode(text, type=Trained | Plugged)
    except OSError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}. A model is a folder with a model.json; "
            "see docs/own-model.md"
        ) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} does not describe a model: {error}") from error
    if isinstance(manifest, Trained):
        for name, expected in manifest.files.items():
            if checksum(folder / name) != expected:
                raise UserError(
                    f"{folder / name} is damaged or belongs to another model: "
                    "copy the whole model folder again, or retrain"
                )
    return manifest
