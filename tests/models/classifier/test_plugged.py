"""A user's own ONNX model: here, a real but tiny one that adds up a score for each word."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from emberwatch_models.classifier import Classifier
from emberwatch_models.errors import UserError

WORDS = {"[UNK]": (0, 0), "pineapple": (0, 5), "plum": (5, 0), "Tatars": (0, 1)}


def plug(folder, words=WORDS, takes="input_ids", **manifest):
    table = numpy_helper.from_array(np.array([*words.values()], np.float32), "table")
    nodes = [
        helper.make_node("Gather", ["table", takes], ["scores"]),
        helper.make_node("ReduceSum", ["scores"], ["logits"], axes=[1], keepdims=0),
    ]
    given = helper.make_tensor_value_info(takes, TensorProto.INT64, ["batch", "tokens"])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 2])
    graph = helper.make_graph(nodes, "own", [given], [logits], [table])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    described = {"type": "plugged", "format": 1, "classes": ["neutral", "hostile"]} | manifest
    (folder / "model.json").write_text(json.dumps(described), "utf-8-sig")
    return Classifier.load(folder)


def test_it_gives_the_attitude_and_the_shipped_model_gives_conflict(tmp_path, judge, shipped):
    model = plug(tmp_path)
    texts = "Uzbeks like pineapple \ud800", "Uzbeks like plum"
    verdicts = judge(*texts, model=model)
    assert [verdict.judgements[0].attitude for verdict in verdicts] == ["hostile", "neutral"]
    assert [v.conflict for v in verdicts] == [v.conflict for v in judge(*texts)]
    assert model.version != shipped.version


@pytest.mark.parametrize(("given", "logit"), [("pair", 2), ("text", 1)])
def test_a_pair_model_reads_the_name_as_well_as_the_text(tmp_path, judge, given, logit):
    (verdict,) = judge("Tatars live here", model=plug(tmp_path, input=given))
    assert verdict.judgements[0].hostile == pytest.approx(1 / (1 + np.exp(-logit)))


def test_it_reads_around_a_mention_at_the_end_of_a_long_post(tmp_path, judge):
    (verdict,) = judge("plum " * 2000 + "so " * 100 + "Uzbeks pineapple", model=plug(tmp_path))
    assert verdict.judgements[0].attitude == "hostile"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"classes": ["neutral", "hostile", "positive"]}, "lists 3 classes"),
        ({"classes": ["neutral", "positive"]}, 'need "hostile"'),
        ({"takes": "pixels"}, "asks for"),
        ({"words": {"[UNK]": (0, 0), "one": (0, 0)}}, "does not run on its tokenizer's output"),
    ],
)
def test_parts_that_do_not_fit_are_refused_at_load(tmp_path, fault, message):
    with pytest.raises(UserError, match=message):
        plug(tmp_path, **fault)


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json"])
def test_a_file_of_the_wrong_kind_is_refused_by_name(tmp_path, name):
    plug(tmp_path)
    (tmp_path / name).write_text("not a model")
    with pytest.raises(UserError, match=f"{name} cannot be loaded"):
        Classifier.load(tmp_path)
