"""The classifier's quality, through the code that `emberwatch score` runs.

    python -m benchmarks.classifier DATA [--classifier DIR] [--only PART ...]

docs/model-card.md gives the method of each part.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.classifier_labels import own_labels_report
from emberwatch_models.classifier import Judgement, Verdict
from emberwatch_stream.judge import Judge
from training.corpus import LANGUAGES, NEWS, SOURCES, TARGETS, kept_for_measuring
from training.examples import read_lines

CASES = Path(__file__).parent / "cases"
_LARGE_GROUP = 24  # pairs


def ethnohate(data: Path, judge: Judge) -> None:
    lines = read_lines(data / "attitude/ru_ethnohate.dev.jsonl")
    verdicts = judge([line["text"] for line in lines])[1]
    pairs = []
    for i, line in enumerate(lines):
        for word, attitude in line["attitudes"].items():
            group = judge.lexicon.lookup(word)
            found = _judgement(verdicts.get(i), group)
            said = (found.attitude, found.hostile) if found else ("neutral", 0.0)
            pairs.append((group, attitude, *said, found is not None))
    groups, true, called, chances, were_found = (np.array(c) for c in zip(*pairs, strict=True))
    hostile, neutral, positive = f1_score(true, called, average=None)
    print(
        f"RuEthnoHate, {len(true)} pairs, {were_found.mean():.1%} found: F1 hostile {hostile:.3f},"
        f" neutral {neutral:.3f}, positive {positive:.3f},"
        f" macro {(hostile + neutral + positive) / 3:.3f};"
        f" calibration error {_calibration_error(chances, true == 'hostile'):.3f}"
    )
    for group in sorted({*groups} - {None}):
        if (own := groups == group).sum() >= _LARGE_GROUP:
            is_hostile, said_hostile = true[own] == "hostile", called[own] == "hostile"
            print(
                f"  {group}: {own.sum()} pairs, accuracy {(true == called)[own].mean():.2f},"
                f" caught {said_hostile[is_hostile].sum()} of {is_hostile.sum()} hostile,"
                f" {said_hostile[~is_hostile].sum()} false alarms"
            )


def english_and_chinese(data: Path, judge: Judge) -> None:
    lines = read_lines(data / "attitude/en_hatexplain.dev.jsonl")
    named = judge.lexicon.scan([line["text"] for line in lines]).mentions
    posts = [
        (line["text"], line["label"] != "normal")
        for i, line in enumerate(lines)
        if (i in named if line["label"] == "normal" else {*line["targets"]} & {*TARGETS, "Hindu"})
    ]
    _any_hostile("HateXplain", posts, judge)
    lines = read_lines(data / "attitude/en_dynahate.dev.jsonl")
    named = judge.lexicon.scan([line["text"] for line in lines]).mentions
    posts = [(lines[i]["text"], bool(lines[i]["hate"])) for i in named]
    _any_hostile("DynaHate, naming a group", posts, judge)
    lines = read_lines(data / "attitude/zh_cold.dev.jsonl")
    posts = [(line["text"], bool(line["offensive"])) for line in lines if line["topic"] == "race"]
    _any_hostile("COLD, race", posts, judge)


def _any_hostile(title: str, posts: list[tuple[str, bool]], judge: Judge) -> None:
    verdicts = judge([text for text, _ in posts])[1]
    true = np.array([hostile for _, hostile in posts])
    called = np.array([_is_hostile(verdicts.get(i)) for i in range(len(posts))])
    chances = np.array(
        [max(j.hostile for j in verdict.judgements) for verdict in verdicts.values()]
    )
    print(
        f"{title}, {len(posts)} posts, {len(verdicts) / len(posts):.1%} with a group found:"
        f" macro-F1 {f1_score(true, called, average='macro'):.3f},"
        f" accuracy {(true == called).mean():.3f};"
        f" calibration error {_calibration_error(chances, true[[*verdicts]]):.3f}"
    )


def behaviour(_: Path, judge: Judge) -> None:
    for language in LANGUAGES:
        cases = read_lines(CASES / f"behaviour.{language}.jsonl")
        verdicts = judge([case["text"] for case in cases])[1]
        right = defaultdict(list)
        for i, case in enumerate(cases):
            found = _judgement(verdicts.get(i), case["group"])
            passed = bool(found and found.attitude == "hostile") == case["hostile"]
            right["hostile" if case["hostile"] else "harmless"].append(passed)
            right[case["kind"]].append(passed)
            right["group found"].append(found is not None)
        print(
            f"behaviour, {language}:", ", ".join(f"{k} {sum(v)}/{len(v)}" for k, v in right.items())
        )


def swaps(data: Path, judge: Judge) -> None:
    """Replace one neutral name in real posts with another group's, and run both stages again."""
    rng = random.Random(0)
    for language, name in zip(LANGUAGES, ("ru_ethnohate", "en_dynahate", "zh_cold"), strict=True):
        texts = [line["text"] for line in read_lines(data / f"attitude/{name}.dev.jsonl")[:1500]]
        names = judge.lexicon.ethnonyms(language)
        swapped, before = [], []
        for i, verdict in judge(texts)[1].items():
            if neutral := [j for j in verdict.judgements if not j.mention.slur]:
                old, text = rng.choice(neutral), texts[i]
                new = rng.choice(sorted({*names} - {j.mention.group for j in verdict.judgements}))
                for start, end in reversed(old.mention.spans):
                    text = text[:start] + names[new] + text[end:]
                swapped.append(text)
                before.append((new, old.attitude))
        verdicts = judge(swapped)[1]
        after = [_judgement(verdicts.get(i), new) for i, (new, _) in enumerate(before)]
        changed = sum(
            (found.attitude if found else "neutral") != attitude
            for found, (_, attitude) in zip(after, before, strict=True)
        )
        print(f"swaps, {language}: {changed} of {len(before)} changed, {changed / len(before):.1%}")


def news(data: Path, judge: Judge) -> None:
    for source in NEWS:
        texts = [line["text"] for line in read_lines(data / SOURCES[source])]
        verdicts = judge([*filter(kept_for_measuring, texts)])[1]
        hostile = sum(map(_is_hostile, verdicts.values()))
        print(
            f"news, {source}: {hostile} of {len(verdicts)} hostile, {hostile / len(verdicts):.1%}"
        )


def _judgement(verdict: Verdict | None, group: str | None) -> Judgement | None:
    return (
        next((j for j in verdict.judgements if j.mention.group == group), None) if verdict else None
    )


def _is_hostile(verdict: Verdict | None) -> bool:
    return verdict is not None and any(j.attitude == "hostile" for j in verdict.judgements)


def _calibration_error(chances: np.ndarray, true: np.ndarray) -> float:
    """The mean gap between the stated chance and the share that came true, over ten bins."""
    gaps = np.bincount((chances * 10).astype(int).clip(max=9), chances - true)
    return float(np.abs(gaps).sum() / len(true))


PARTS = {
    "russian": ethnohate,
    "others": english_and_chinese,
    "labels": own_labels_report,
    "behaviour": behaviour,
    "swaps": swaps,
    "news": news,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--classifier", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    flags = parser.parse_args()
    for part in flags.only:
        PARTS[part](flags.data, Judge(model=flags.classifier))
