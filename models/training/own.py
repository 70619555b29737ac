"""Retrains and evaluates on a user's own labels. Neither needs torch or the public data."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from scipy import special

from emberwatch_models.classifier import Attitude, Classifier
from emberwatch_models.classifier.ensemble import Ensemble
from emberwatch_models.classifier.manifest import SHIPPED, Trained, read_manifest
from emberwatch_models.errors import UserError
from emberwatch_models.lexicon import Lexicon
from training.corpus import LANGUAGES, find
from training.examples import Post, attitude_answers, examples
from training.folders import make_empty, seal
from training.graphs import write_linear
from training.regression import choose_vocabulary, design, fit_linear, targets_and_weights
from training.written import contrast_posts

_PENALTY = 0.02
_NGRAMS = 100_000


class LabelledGroup(msgspec.Struct, forbid_unknown_fields=True):
    group: str  # an id, or any word that the dictionary knows
    attitude: Attitude | None = None
    violence: bool | None = None


class Labelled(msgspec.Struct):
    """A line of a labels file, as `emberwatch corrections` writes them."""

    text: str
    groups: list[LabelledGroup] = []
    conflict: bool | None = None


def read_labels(path: Path, lexicon: Lexicon) -> list[Labelled]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"cannot read {path} as UTF-8 text: {error}") from error
    labelled = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            labelled.append(post := msgspec.json.decode(line, type=Labelled))
        except msgspec.DecodeError as error:
            raise UserError(f"{path}, line {number}: {error}. See docs/own-model.md") from error
        if unknown := [said.group for said in post.groups if not lexicon.lookup(said.group)]:
            raise UserError(
                f"{path}, line {number}: the dictionary has no group {unknown[0]!r}. "
                "`emberwatch groups` lists them; pass your own with --dictionary"
            )
    if not any(post.groups or post.conflict is not None for post in labelled):
        raise UserError(f"{path} holds no labels. See docs/own-model.md")
    return labelled


def retrain(labelled: list[Labelled], lexicon: Lexicon, out: Path) -> int:
    """Copy the shipped model and add a linear correction. Return how many passages taught it."""
    if not (own := examples(_posts(labelled, lexicon))):
        raise UserError("the dictionary finds none of the labelled groups in their posts")
    make_empty(out)
    manifest = read_manifest(SHIPPED)
    assert isinstance(manifest, Trained)
    shipped = Ensemble(SHIPPED, manifest)
    # Labels are often only the model's mistakes, all of one kind. Without other posts, whose
    # verdicts must stay, the easiest lesson would be to lean that way on everything.
    anchors = examples(post for language in LANGUAGES for post in contrast_posts(language))
    everything = own + anchors
    offsets = [logits for (logits,) in shipped.logits([[one.passage] for one in everything])]
    for i in range(len(own), len(everything)):
        kept = np.where(np.isnan(everything[i].targets), np.nan, special.expit(offsets[i]))
        everything[i] = replace(everything[i], targets=kept)
    vocabulary = choose_vocabulary(everything, _NGRAMS, least=1)
    targets, weights = targets_and_weights(everything, [1] * len(everything))
    features = design(everything, vocabulary)
    correction = fit_linear(features, targets, weights, _PENALTY, np.concatenate(offsets))
    for name in manifest.files:
        shutil.copyfile(SHIPPED / name, out / name)
    write_linear(out / "correction", vocabulary, *correction)
    seal(out, manifest)
    return len(own)


def _posts(labelled: list[Labelled], lexicon: Lexicon) -> Iterator[Post]:
    found = lexicon.scan([line.text for line in labelled]).mentions
    for index, line in enumerate(labelled):
        post = Post(line.text, found.get(index, ()), "own")
        if line.conflict is not None:
            post.whole["conflict"] = line.conflict
        for said in line.groups:
            if (i := find(lexicon, said.group, post.mentions)) is not None:
                post.groups[i] = attitude_answers(said.attitude) if said.attitude else {}
                if said.violence is not None:
                    post.groups[i]["violence"] = said.violence
                if said.violence:
                    post.groups[i]["hostile"] = 1
        yield post


def evaluate(labelled: list[Labelled], lexicon: Lexicon, classifier: Classifier) -> str:
    """Return a table of scores. As in the service, a group that is not found counts as neutral."""
    texts = [line.text for line in labelled]
    found = lexicon.scan(texts).mentions
    mentions = [found.get(i, ()) for i in range(len(texts))]
    outcomes: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    missed = 0
    for line, named, verdict in zip(
        labelled, mentions, classifier.judge(texts, mentions), strict=True
    ):
        if line.conflict is not None:
            outcomes["conflict"].append((line.conflict, bool(named) and verdict.conflict >= 0.5))
        for said in line.groups:
            attitude, violence = "neutral", 0.0
            if (i := find(lexicon, said.group, named)) is None:
                missed += 1
            else:
                attitude = verdict.judgements[i].attitude
                violence = verdict.judgements[i].labels.get("violence", 0)
            for name in ("hostile", "neutral", "positive") if said.attitude else ():
                outcomes[name].append((said.attitude == name, attitude == name))
            if said.violence is not None:
                outcomes["violence"].append((said.violence, violence >= 0.5))
    rows = [f"{'label':<10}{'true':>7}{'precision':>11}{'recall':>8}{'F1':>7}"]
    for name, pairs in outcomes.items():
        true, called = np.array(pairs).T
        right = (true & called).sum()
        precision, recall = _share(right, called.sum()), _share(right, true.sum())
        f1 = _share(2 * right, called.sum() + true.sum())
        rows.append(f"{name:<10}{true.sum():>7}{precision:>11}{recall:>8}{f1:>7}")
    total = sum(len(line.groups) for line in labelled)
    return "\n".join([*rows, f"The dictionary found {total - missed} of {total} labelled groups."])


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"
