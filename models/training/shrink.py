"""Makes a small encoder out of a large one by dropping layers, attention heads and neurons.

What stays is chosen by orthogonal least squares, and each output matrix is refitted to give the
large model's states. So every layer also makes up for the errors of those before it.
"""

import copy
import logging
import random
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from emberwatch_models.classifier.encoder import PAD
from emberwatch_models.classifier.runtime import Indices
from training.graphs import HEAD_SIZE
from training.network import Layer, Network, Optimiser, batches, mean, padded

log = logging.getLogger(__name__)

# Layer: (heads, neurons). At equal cost, eight narrow layers keep more of the large model than
# its first four or six.
SHAPES = dict.fromkeys((0, 1, 3, 5, 7, 8, 10, 11), (8, 384))
_PRUNING_BATCHES, _DISTILLING_BATCHES, _BATCH_TOKENS = 100, 1400, 400


def shrink(large: Network, texts: list[Indices]) -> Network:
    """Prune `large`, then teach the result to give its states on `texts`."""
    chosen = batches([len(text) for text in texts], _BATCH_TOKENS, random.Random(0))
    sample = [padded([texts[i] for i in batch]) for batch in chosen[:_DISTILLING_BATCHES]]
    small = prune(large, SHAPES, sample[-_PRUNING_BATCHES:])
    optimiser = Optimiser(small, rate=2e-4)
    for step, tokens in enumerate(sample):
        real = tokens != PAD
        with torch.no_grad():
            wanted = large.states(tokens)
        error = small.states(tokens) - wanted
        loss = error[real].square().mean() + mean(error, real).square().mean()
        optimiser.step(loss, step / len(sample))
        if step % 100 == 0:
            log.info("distilling: step %d of %d, loss %.4f", step, len(sample), loss.item())
    return small


@torch.no_grad()
def prune(large: Network, shapes: Mapping[int, tuple[int, int]], sample: list[Tensor]) -> Network:
    """Keep the layers in `shapes`, each with so many heads and neurons. `sample` holds batches."""
    small = copy.deepcopy(large)
    small.layers = nn.ModuleList(small.layers[i] for i in shapes)
    real = [tokens != PAD for tokens in sample]

    def attend(layer: Layer, states: Tensor) -> Tensor:
        heard = []
        for mask, part in zip(
            real, torch.split(states, [int(mask.sum()) for mask in real]), strict=True
        ):
            batch = torch.zeros(*mask.shape, states.shape[1]).masked_scatter(mask[..., None], part)
            heard.append(layer.attend(batch, batch, mask)[mask])
        return torch.cat(heard)

    ours = theirs = torch.cat([large.embed(tokens)[tokens != PAD] for tokens in sample])
    kept = dict(zip(shapes, small.layers, strict=True))
    for i, original in enumerate(large.layers):
        assert isinstance(original, Layer)
        after_attention = theirs + original.mix(attend(original, theirs))
        theirs = original.mix_norm(after_attention)
        after_neurons = theirs + original.down(functional.gelu(original.up(theirs)))
        theirs = original.down_norm(after_neurons)
        if isinstance(layer := kept.get(i), Layer):
            heads, neurons = shapes[i]
            heard = attend(layer, ours)
            chosen = _refit(layer.mix, heard, after_attention - ours, heads, HEAD_SIZE)
            _keep_outputs(layer.query, chosen)
            _keep_outputs(layer.key_value, torch.cat([chosen, chosen + heard.shape[1]]))
            ours = layer.mix_norm(ours + layer.mix(heard[:, chosen]))
            active = functional.gelu(layer.up(ours))
            chosen = _refit(layer.down, active, after_neurons - ours, neurons, 1)
            _keep_outputs(layer.up, chosen)
            ours = layer.down_norm(ours + layer.down(active[:, chosen]))
    return small


def _refit(linear: nn.Linear, inputs: Tensor, wanted: Tensor, count: int, size: int) -> Tensor:
    """Make `linear` give `wanted` from `count` blocks of `size` inputs. Return those inputs."""
    centre = inputs.mean(dim=0)
    inputs = inputs - centre
    gram = inputs.T @ inputs
    # The ridge pulls toward the present weights, which know more than the sample shows.
    ridge = gram.diagonal().mean() * 0.02
    gram += torch.eye(len(gram)) * ridge
    cross = inputs.T @ wanted + ridge * linear.weight.T
    left, unexplained = gram.clone(), cross.clone()
    free = torch.ones(len(gram) // size, dtype=torch.bool)
    for _ in range(count):
        gain = unexplained.square().sum(dim=1) / left.diagonal().clamp(min=1e-9)
        best = int(gain.view(-1, size).sum(dim=1).masked_fill(~free, -1).argmax())
        free[best] = False
        for j in range(best * size, (best + 1) * size):
            share = left[j] / left[j, j]
            unexplained.addr_(share, unexplained[j].clone(), alpha=-1)
            left.addr_(share, left[j].clone(), alpha=-1)
    chosen = (~free).repeat_interleave(size).nonzero()[:, 0]
    weight = torch.linalg.solve(gram[chosen][:, chosen].double(), cross[chosen].double()).T.float()
    linear.weight = nn.Parameter(weight.contiguous())
    linear.bias = nn.Parameter(wanted.mean(dim=0) - weight @ centre[chosen])
    return chosen


def _keep_outputs(linear: nn.Linear, chosen: Tensor) -> None:
    linear.weight = nn.Parameter(linear.weight[chosen])
    linear.bias = nn.Parameter(linear.bias[chosen])
