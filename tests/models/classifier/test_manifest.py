import json
import shutil

import pytest

from emberwatch_models.classifier import Classifier
from emberwatch_models.classifier.manifest import SHIPPED
from emberwatch_models.errors import UserError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def edit(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_version_follows_the_content_and_not_the_place(folder, shipped):
    assert Classifier.load(folder).version == shipped.version
    edit(folder, labels=[])
    assert Classifier.load(folder).version != shipped.version


@pytest.mark.parametrize("name", ["linear.onnx", "linear.npz", "encoder.onnx", "tokenizer.json"])
def test_a_changed_or_missing_file_is_refused_by_name(folder, name):
    with (folder / name).open("ab") as file:
        file.write(b" ")
    with pytest.raises(UserError, match=f"{name} is damaged or belongs to another model"):
        Classifier.load(folder)
    (folder / name).unlink()
    with pytest.raises(UserError, match=f"cannot read .*{name}"):
        Classifier.load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2, "new": 1}, "has format 2"),
        ({"labels": ["sarcasm"]}, "sarcasm"),
        ({"files": {}}, "files must list"),
        ({"alone": {}}, "blends are needed"),
        ({"type": "other"}, "does not describe a model"),
    ],
)
def test_an_unsound_manifest_is_refused_with_the_reason(folder, changes, message):
    edit(folder, **changes)
    with pytest.raises(UserError, match=message):
        Classifier.load(folder)


def test_a_folder_with_no_model_says_what_a_model_is(tmp_path):
    with pytest.raises(UserError, match="A model is a folder"):
        Classifier.load(tmp_path)
