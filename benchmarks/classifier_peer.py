"""The classifier's peer for speed: xlm-roberta-base in int8, the size of multilingual Detoxify.

    python -m benchmarks.classifier_peer DIR

writes it to DIR with the exporter that ours uses, so both get the same fused operators. Its head
is untrained, since only its cost is measured.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from tokenizers import Truncation

from emberwatch_models.classifier.runtime import open_graph, open_tokenizer

_SOURCE = "FacebookAI/xlm-roberta-base"
_MAX_TOKENS = 512


class Peer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._graph = open_graph(folder / "xlmr.onnx")

    def score(self, text: str) -> float:
        ids = np.array(self._tokenizer.encode(text, truncation=Truncation(_MAX_TOKENS)).ids)
        return float(self._graph.run(None, {"tokens": ids, "asked": np.arange(len(ids))})[0][0, 0])


def export(folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    from training.graphs import write_encoder
    from training.pretrained import renamed

    source = load_file(hf_hub_download(_SOURCE, "model.safetensors"))
    source = {name.removeprefix("roberta."): tensor for name, tensor in source.items()}
    weights = {name: tensor.numpy() for name, tensor in renamed(source, _MAX_TOKENS).items()}
    for name in ("special", "head.weight", "context_head.weight"):
        weights[name] = np.zeros((1, 768), np.float32)
    weights["head.bias"] = weights["context_head.bias"] = np.zeros(1, np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    write_encoder(folder / "xlmr.onnx", weights, head_size=64)
    shutil.copyfile(hf_hub_download(_SOURCE, "tokenizer.json"), folder / "tokenizer.json")


if __name__ == "__main__":
    export(Path(sys.argv[1]))
