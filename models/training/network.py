"""The encoder as torch trains it: BERT layers, frozen word vectors and a head on each name."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from emberwatch_models.classifier.encoder import MAX_TOKENS, PAD, SPECIAL_TOKENS
from emberwatch_models.classifier.runtime import Indices
from emberwatch_models.classifier.verdicts import OUTPUTS
from training.graphs import EPSILON, HEAD_SIZE


class Layer(nn.Module):
    def __init__(self, width: int, attention: int, inner: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, attention)
        self.key_value = nn.Linear(width, 2 * attention)
        self.mix = nn.Linear(attention, width)
        self.mix_norm = nn.LayerNorm(width, EPSILON)
        self.up = nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)
        self.down_norm = nn.LayerNorm(width, EPSILON)

    def attend(self, asking: Tensor, states: Tensor, real: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)
            for part in (self.query(asking), *self.key_value(states).chunk(2, dim=2))
        )
        heard = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
        return heard.transpose(1, 2).flatten(2)

    def forward(self, asking: Tensor, states: Tensor, real: Tensor) -> Tensor:
        mixed = self.mix_norm(asking + self.mix(self.attend(asking, states, real)))
        out: Tensor = self.down_norm(mixed + self.down(functional.gelu(self.up(mixed))))
        return out


class Network(nn.Module):
    words: Tensor

    def __init__(self, vocabulary: int, width: int, shapes: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        self.register_buffer("words", torch.zeros(vocabulary, width))
        self.special = nn.Parameter(torch.zeros(len(SPECIAL_TOKENS), width))  # added to `words`
        self.places = nn.Parameter(torch.zeros(MAX_TOKENS + 2, width))
        self.norm = nn.LayerNorm(width, EPSILON)
        self.layers = nn.ModuleList(Layer(width, *shape) for shape in shapes)
        self.head = nn.Linear(width, len(OUTPUTS))
        self.context_head = nn.Linear(width, len(OUTPUTS))

    def embed(self, tokens: Tensor) -> Tensor:
        special = (tokens[..., None] == torch.arange(len(self.special))).float() @ self.special
        states: Tensor = self.norm(self.words[tokens] + special + self.places[: tokens.shape[1]])
        return states

    def states(self, tokens: Tensor, depth: int | None = None) -> Tensor:
        states = self.embed(tokens)
        for layer in [*self.layers][:depth]:
            states = layer(states, states, tokens != PAD)
        return states

    def forward(self, tokens: Tensor, asked: Tensor) -> Tensor:
        """Return logits for the tokens at `asked`. The last layer computes only those."""
        real = tokens != PAD
        states = self.states(tokens, depth=-1)
        asking = states.take_along_dim(asked[..., None], dim=1)
        logits: Tensor = self.head(self.layers[-1](asking, states, real))
        context: Tensor = self.context_head(mean(states, real))
        return logits + context[:, None]

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        save_file(self.state_dict(), partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Network:
        return cls.of(load_file(path))

    @classmethod
    def of(cls, weights: dict[str, Tensor]) -> Network:
        depth = sum(name.endswith(".up.bias") for name in weights)
        shapes = [
            (len(weights[f"layers.{i}.query.bias"]), len(weights[f"layers.{i}.up.bias"]))
            for i in range(depth)
        ]
        network = cls(len(weights["words"]), weights["words"].shape[1], shapes)
        # The heads are absent from a pretrained model, and start at random.
        network.load_state_dict(network.state_dict() | weights)
        return network


def mean(states: Tensor, real: Tensor) -> Tensor:
    return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)


def padded(rows: Sequence[Indices], fill: int = PAD) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.from_numpy(row) for row in rows], True, fill)


def batches(lengths: Sequence[int], tokens: int, rng: random.Random) -> list[list[int]]:
    """Shuffle indices into batches of like length and about `tokens` tokens."""
    made: list[list[int]] = [[]]
    for i in sorted(range(len(lengths)), key=lambda i: lengths[i] + 3 * rng.random()):
        if len(made[-1]) * lengths[i] >= tokens:
            made.append([])
        made[-1].append(i)
    rng.shuffle(made)
    return made


class Optimiser:
    """AdamW with a short warm-up, then a rate that falls to zero as `progress` goes to 1."""

    def __init__(self, network: Network, rate: float) -> None:
        self._parameters = [*network.parameters()]
        self._rate = rate
        self.adam = torch.optim.AdamW(self._parameters, rate, betas=(0.9, 0.98), fused=True)

    def step(self, loss: Tensor, progress: float) -> None:
        self.adam.param_groups[0]["lr"] = self._rate * min(progress / 0.03, 1 - progress)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        self.adam.step()
        self.adam.zero_grad()
