"""Runs a user's own ONNX sequence classifier, as Hugging Face's exporters write them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tokenizers import Truncation

from emberwatch_models.classifier.manifest import Plugged
from emberwatch_models.classifier.runtime import open_graph, open_tokenizer
from emberwatch_models.errors import UserError

if TYPE_CHECKING:
    from emberwatch_models.lexicon import Mention

_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_CONTEXT = 200  # characters on each side of a name
_TRUNCATION = Truncation(512)
_MAX_WINDOWS = 4  # for one group in one post


class PluggedModel:
    def __init__(self, folder: Path, manifest: Plugged) -> None:
        self._manifest = manifest
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        graph = folder / "model.onnx"
        self._graph = open_graph(graph)
        self._inputs = [given.name for given in self._graph.get_inputs()]
        if unknown := {*self._inputs} - {*_INPUTS}:
            raise UserError(f"{graph} asks for {sorted(unknown)}; it may take only {[*_INPUTS]}")
        if "hostile" not in manifest.classes or len({*manifest.classes}) < 2:
            raise UserError(f'classes in {folder / "model.json"} need "hostile" and one other')
        # The tokenizer's last id shows at once whether the two files belong together.
        last = max(self._tokenizer.get_vocab().values())
        try:
            trial = {
                name: np.array([[last if name == "input_ids" else 1]]) for name in self._inputs
            }
            self._graph.run(None, trial)
            shape = self._logits("name", "A trial text.").shape
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise UserError(f"{graph} does not run on its tokenizer's output: {error}") from error
        if shape != (len(manifest.classes),):
            raise UserError(
                f"{graph} gives logits of shape {shape} for a text, "
                f"but model.json lists {len(manifest.classes)} classes"
            )

    def attitude(self, text: str, mention: Mention) -> tuple[float, float]:
        """Return P(hostile) and P(positive), from the most hostile window around the name."""
        found: list[tuple[float, float]] = []
        read_to = -1
        for start, end in mention.spans:
            if end > read_to and len(found) < _MAX_WINDOWS:
                read_to = end + _CONTEXT
                logits = self._logits(text[start:end], text[max(0, start - _CONTEXT) : read_to])
                odds = np.exp(logits - logits.max())
                shares = dict.fromkeys(("hostile", "neutral", "positive"), 0.0)
                for name, share in zip(self._manifest.classes, odds / odds.sum(), strict=True):
                    shares[name] += float(share)
                found.append((shares["hostile"], shares["positive"]))
        return max(found)

    def _logits(self, name: str, window: str) -> np.ndarray:
        # JSON can carry lone surrogates, which a tokenizer refuses.
        texts = [text.encode(errors="replace").decode() for text in (name, window)]
        given = texts if self._manifest.input == "pair" else texts[1]
        encoded = self._tokenizer.encode(given, padding=None, truncation=_TRUNCATION)
        feed = {n: np.array([getattr(encoded, _INPUTS[n])], np.int64) for n in self._inputs}
        return np.asarray(self._graph.run(None, feed)[0][0], np.float64)
