"""Conflict and the finer labels, on the fifth of our own labels that is never trained on."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from emberwatch_models.classifier.verdicts import GROUP_LABELS, POST_LABELS
from emberwatch_models.text import words
from emberwatch_stream.judge import Judge
from training.corpus import SOURCES, find, own_labels
from training.examples import digest, read_lines


def own_labels_report(data: Path, judge: Judge) -> None:
    ours = own_labels()
    texts = {
        digest(line["text"]): line["text"]
        for f in SOURCES.values()
        for line in read_lines(data / f)
    }
    tests = [line for line in ours.values() if line["split"] == "test"]
    verdicts = judge([texts[line["hash"]] for line in tests])[1]
    scores: dict[str, list[tuple[bool, float]]] = defaultdict(list)
    for i, line in enumerate(tests):
        # As users get it: whatever the dictionary does not find has no label.
        said = judge.describe(verdict := verdicts.get(i))
        language = "zh" if "zh_" in line["file"] else "ru" if "ru_" in line["file"] else "en"
        for name in ("conflict", *POST_LABELS):
            scores[name].append((name in line["labels"], said.get(name, 0)))
        scores[f"conflict, {language}"].append(scores["conflict"][-1])
        if language == "ru":
            for name in ("negative_tone", "positive_tone"):
                scores[f"{name}, ru"].append(scores[name][-1])
        mentions = [j.mention for j in verdict.judgements] if verdict else []
        for group in line["groups"]:
            found = find(judge.lexicon, group["word"], mentions)
            for name in GROUP_LABELS:
                chance = 0 if found is None else said["mentions"][found].get(name, 0)
                scores[name].append((name in group["labels"], chance))
    for name, pairs in sorted(scores.items()):
        _report(name, *map(np.array, zip(*pairs, strict=True)))
    russian = [line for line in ours.values() if "ru_" in line["file"]]
    _word_ratings(data, russian, [texts[line["hash"]] for line in russian])


def _word_ratings(data: Path, lines: list[dict], texts: list[str]) -> None:
    """The baseline for tone: PolSentiLex's mean rating, cut where the training posts score best."""
    with (data / "attitude/ru_polsentilex.cp1251.csv").open(encoding="cp1251", newline="") as file:
        _, *rows = csv.reader(file, delimiter=";")
    rating = {row[0].replace("ё", "е"): float(row[1].replace(",", ".")) for row in rows}
    means = np.array([np.mean([rating.get(w, 0) for w in words(text)] or [0]) for text in texts])
    test = np.array([line["split"] == "test" for line in lines])
    for name, lean in (("negative_tone", -means), ("positive_tone", means)):
        true = np.array([name in line["labels"] for line in lines])
        cuts = np.quantile(lean[~test], np.linspace(0.02, 0.98, 49))
        cut = max(cuts, key=lambda cut: f1_score(true[~test], lean[~test] >= cut))
        _report(f"{name}, ru, by PolSentiLex", true[test], lean[test] - cut + 0.5)


def _report(name: str, true: np.ndarray, chances: np.ndarray) -> None:
    called, share = chances >= 0.5, true.mean()
    print(
        f"{name}: {true.sum()} of {len(true)} true, {(called & true).sum()} caught,"
        f" {(called & ~true).sum()} false alarms; F1 {f1_score(true, called):.2f}"
        f" (best guess {2 * share / (1 + share):.2f}),"
        f" macro-F1 {f1_score(true, called, average='macro'):.3f},"
        f" AUC {roc_auc_score(true, chances):.2f}"
    )
