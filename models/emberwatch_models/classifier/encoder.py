"""The careful stage: a small transformer that reads a passage once and scores each name in it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import CompiledTokenizer

from emberwatch_models.classifier.passages import NAME, SLUR, Passage
from emberwatch_models.classifier.runtime import Floats, Indices, open_graph, open_tokenizer

# Every tokenizer that training writes starts with these, in this order.
SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", NAME, SLUR)
START, PAD, END, UNKNOWN, NAME_ID, SLUR_ID = range(len(SPECIAL_TOKENS))

MAX_TOKENS = 96
_WHOLE = 48  # a passage of up to this many tokens is read whole
_BEFORE, _AFTER = 20, 26  # otherwise, these many tokens around each name


def tokens(tokenizer: CompiledTokenizer, passage: Passage) -> tuple[Indices, Indices]:
    """Return the ids of the tokens around the names, and where the names stand among them."""
    text = passage.text.replace("\n", " ")
    ids = np.array(tokenizer.encode(text, add_special_tokens=False).ids, np.int64)
    names = _names(ids)
    if not len(names):
        ids = ids[:MAX_TOKENS]
    elif len(ids) > _WHOLE:
        ahead = np.arange(len(ids)) - names[:, None]
        distance = np.maximum(ahead / _AFTER, ahead / -_BEFORE).min(axis=0)
        nearest = np.argsort(distance, kind="stable")[:MAX_TOKENS]
        ids = ids[np.sort(nearest[distance[nearest] <= 1])]
    ids = np.concatenate(([START], ids, [END]))
    return ids, _names(ids)


def _names(ids: Indices) -> Indices:
    return np.flatnonzero((ids == NAME_ID) | (ids == SLUR_ID))


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._graph = open_graph(folder / "encoder.onnx")

    def logits(self, passages: Sequence[Passage]) -> list[Floats]:
        read = [tokens(self._tokenizer, passage) for passage in passages]
        feeds = [{"tokens": ids, "asked": np.append(names, 0)} for ids, names in read]
        # One passage a run: int8 activations are scaled by their tensor's range, so in a batch
        # a text's scores would depend on the others. On one core a batch is no faster.
        scored = [self._graph.run(None, feed)[0] for feed in feeds]
        return [
            np.array([*(rows[list(own)].max(axis=0) for own in passage.marks), rows[-1]])
            for passage, rows in zip(passages, scored, strict=True)
        ]
