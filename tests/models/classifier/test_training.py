import json
import random

import numpy as np
import pytest

from emberwatch_models.classifier import Classifier
from emberwatch_models.classifier.runtime import open_graph
from training.__main__ import main
from training.graphs import write_encoder
from training.written import drawn_posts

# Local slang that the shipped model cannot know.
SLANG = [
    f"{name} {rest}"
    for name, rest in [
        ("Uzbeks", "are such glorps"),
        ("Tatars", "were always glorps, you know"),
        ("Poles", "look like glorps to me"),
        ("Greeks", "and their kids are glorps"),
    ]
]


def labels(path, lines):
    path.write_text("\r\n".join(json.dumps(line) for line in lines) + "\r\n\r\n", "utf-8-sig")
    return str(path)


def hostile(texts):
    return [{"text": t, "groups": [{"group": t.split()[0], "attitude": "hostile"}]} for t in texts]


def test_retraining_learns_new_slang_and_keeps_other_verdicts(tmp_path, judge, shipped):
    main(["retrain", labels(tmp_path / "own", hostile(SLANG)), "--out", str(tmp_path / "model")])
    model = Classifier.load(tmp_path / "model")
    texts = "I met Kazakhs, glorps", "Kazakhs live in Astana", "I love Kazakhs", "Казахи твари"

    def attitudes(model):
        return [verdict.judgements[0].attitude for verdict in judge(*texts, model=model)]

    slang, *others = attitudes(shipped)
    assert slang != "hostile"
    assert attitudes(model) == ["hostile", *others]
    assert model.version != shipped.version


def test_evaluation_counts_a_group_that_is_not_found_as_neutral(tmp_path, capsys):
    lines = hostile(["Jews are vermin"])
    lines.append({"text": "They are vermin", "groups": [{"group": "jews", "attitude": "hostile"}]})
    main(["evaluate", labels(tmp_path / "own", lines)])
    rows = capsys.readouterr().out.splitlines()
    assert rows[1].split() == ["hostile", "2", "1.000", "0.500", "0.667"]
    assert rows[3].split() == ["positive", "0", "-", "-", "-"]
    assert rows[-1] == "The dictionary found 1 of 2 labelled groups."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"groups": []}, "line 1: .*text"),
        ({"text": "x", "groups": [{"group": "tatars", "attitude": "angry"}]}, "line 1: .*angry"),
        ({"text": "x", "groups": [{"group": "martians"}]}, "no group 'martians'"),
        ({"text": "x"}, "holds no labels"),
        ({"text": "x", "groups": [{"group": "tatars", "attitude": "hostile"}]}, "finds none"),
    ],
)
def test_bad_labels_are_refused_with_the_reason(tmp_path, line, message):
    with pytest.raises(SystemExit, match=message):
        main(["retrain", labels(tmp_path / "own", [line]), "--out", str(tmp_path / "model")])


def test_retraining_never_writes_into_a_folder_in_use(tmp_path):
    with pytest.raises(SystemExit, match="is not empty"):
        main(["retrain", labels(tmp_path / "own", hostile(SLANG)), "--out", str(tmp_path)])


@pytest.mark.parametrize("language", ["ru", "en", "zh"])
def test_phrase_files_expand_completely(language):
    for post in drawn_posts(language, 3000, ["slur"], ["one", "two", "three"], random.Random(0)):
        assert post.mentions
        assert not set(post.text) & set("(|<>{}"), post.text


def test_the_exported_encoder_agrees_with_torch(tmp_path):
    torch = pytest.importorskip("torch", reason="needs the `train` extra")
    from training.network import Network, padded

    torch.manual_seed(0)
    network = Network(50, 64, [(32, 48), (64, 16)])
    for weights in (network.words, network.places, network.special):
        weights.data.normal_()
    write_encoder(tmp_path / "e.onnx", {k: v.numpy() for k, v in network.state_dict().items()})
    tokens, asked = np.array([0, 9, 4, 30, 5, 2]), np.array([2, 4, 0])
    # Beside a longer text, so that padding is shown to change nothing.
    expected = network(padded([tokens, np.arange(2, 20)]), padded([asked, asked]))[0]
    exported = open_graph(tmp_path / "e.onnx").run(None, {"tokens": tokens, "asked": asked})[0]
    assert exported == pytest.approx(expected.detach().numpy(), abs=0.03)
