"""Fine-tunes the encoder for a set time, with a checkpoint after each round."""

import json
import logging
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import CompiledTokenizer
from torch import Tensor
from torch.nn import functional

from emberwatch_models.classifier.encoder import SLUR_ID, UNKNOWN, tokens
from emberwatch_models.classifier.runtime import Indices
from emberwatch_models.classifier.verdicts import HOSTILE, OUTPUTS
from training.examples import Example
from training.network import Network, Optimiser, batches, padded

log = logging.getLogger(__name__)

_RATE = 1.5e-4
_BATCH_TOKENS = 700
_SMOOTHING = 0.02
_BLANKED = 0.07  # of a long text's tokens. In a short one a lost "not" would turn the label over
_LONG = 30
_MAIN = {"hostile": 1.0, "positive": 0.7, "conflict": 0.7, "violence": 0.5}
_WEIGHTS = torch.tensor([_MAIN.get(name, 0.25) for name in OUTPUTS])


def fine_tune(
    network: Network,
    tokenizer: CompiledTokenizer,
    draw: Callable[[random.Random], list[Example]],
    minutes: float,
    work: Path,
) -> Network:
    """`draw` gives one round's examples. Resumes from the checkpoint in `work`, if there is one."""
    weights, position = work / "tuned.safetensors", work / "tuned.json"
    rounds, progress = 0, 0.0
    if position.exists():
        network = Network.load(weights)
        rounds, progress = json.loads(position.read_text())
    torch.manual_seed(rounds)
    optimiser = Optimiser(network, _RATE)
    began = time.monotonic() - progress * minutes * 60
    while progress < 1:
        rng = random.Random(rounds)
        examples = draw(rng)
        encoded = [tokens(tokenizer, example.passage) for example in examples]
        losses, read = [], 0
        for batch in batches([len(ids) for ids, _ in encoded], _BATCH_TOKENS, rng):
            if (progress := (time.monotonic() - began) / (minutes * 60)) >= 1:
                break
            loss = _loss(network, [examples[i] for i in batch], [encoded[i] for i in batch])
            optimiser.step(loss / 25, progress)
            losses.append(loss.item() / len(batch))
            read += sum(len(encoded[i][0]) for i in batch)
        rounds += 1
        log.info("round %d: %d tokens, loss %.3f", rounds, read, np.mean(losses or [np.nan]))
        network.save(weights)
        position.write_text(json.dumps([rounds, progress]))
    return network


def _loss(
    network: Network, examples: Sequence[Example], encoded: Sequence[tuple[Indices, Indices]]
) -> Tensor:
    ids = padded([ids for ids, _ in encoded])
    if ids.shape[1] > _LONG:
        ids = ids.masked_fill((torch.rand(ids.shape) < _BLANKED) & (ids > SLUR_ID), UNKNOWN)
    asked = padded([np.append(names, 0) for _, names in encoded], fill=0)
    scored = network(ids, asked)

    # Each row takes the highest logit among its names. Suspects share one further row.
    owners: list[int] = []
    owned, wanted = [], []
    for i, example in enumerate(examples):
        marks = example.passage.marks
        owned += [*marks, (len(encoded[i][1]),)]
        wanted += [*example.targets]
        if example.suspects:
            owned.append(tuple(mark for row in example.suspects for mark in marks[row]))
            wanted.append(np.where(np.arange(len(OUTPUTS)) == HOSTILE, 1, np.nan))
        owners += [i] * (len(owned) - len(owners))
    places = padded([np.resize(own, asked.shape[1]) for own in owned])
    logits = scored[torch.tensor(owners)[:, None], places].max(dim=1).values
    targets = torch.tensor(np.array(wanted, np.float32))
    weights = _WEIGHTS * ~targets.isnan()
    targets = targets.nan_to_num() * (1 - _SMOOTHING) + _SMOOTHING / 2
    return functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
