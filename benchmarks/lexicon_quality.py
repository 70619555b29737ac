"""The dictionary's recall and precision: python -m benchmarks.lexicon_quality DATA [--sample]

`--sample` prints the sampled matches in context, for labelling into lexicon_precision.tsv.
"""

import argparse
import hashlib
import json
from pathlib import Path

from benchmarks.lexicon_labels import everyday_posts, groups_of_label
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.lexicon.records import LANGUAGES

LABELS = Path(__file__).with_name("lexicon_precision.tsv")
SAMPLE = 200
SEED = 2  # once a sample has been used to fix the dictionary, draw the next
CONTEXT = {"ru": 35, "en": 45, "zh": 15}


def recall(lexicon: Lexicon, path: Path) -> str:
    posts = [json.loads(line) for line in path.read_bytes().splitlines()]
    mentions = lexicon.scan([post["text"] for post in posts]).mentions
    pairs = exact = rolled_up = 0
    for index, post in enumerate(posts):
        found = {mention.group for mention in mentions.get(index, ())}
        above = found.union(*map(lexicon.ancestors, found))
        for label in post["attitudes"]:
            groups = groups_of_label(lexicon, label)
            pairs += 1
            exact += not found.isdisjoint(groups)
            rolled_up += not above.isdisjoint(groups)
    return f"{exact / pairs:.1%} of {pairs} pairs; {rolled_up / pairs:.1%} counting parents"


def sample(lexicon: Lexicon, data: Path, language: str) -> list[tuple[str, str]]:
    """(key, the match in context) for the (post, group) pairs whose keys sort first.

    A key is a hash, so the sample is random, and mostly survives a change to the dictionary.
    """
    texts = sorted(set(everyday_posts(data, language)))
    width = CONTEXT[language]
    matches = []
    for index, mentions in lexicon.scan(texts).mentions.items():
        text = texts[index]
        for mention in mentions:
            start, end = mention.spans[0]
            key = hashlib.sha256(f"{SEED} {mention.group} {start} {text}".encode()).hexdigest()[:12]
            shown = f"{text[max(start - width, 0) : start]}[{text[start:end]}]{text[end:][:width]}"
            matches.append((key, " ".join(shown.split())))
    return sorted(matches)[:SAMPLE]


def precision(matches: list[tuple[str, str]]) -> str:
    rows = [line.split("\t") for line in LABELS.read_text().splitlines() if line[0] != "#"]
    labels = {key: right == "1" for key, right in rows}
    known = [labels[key] for key, _ in matches if key in labels]
    return f"{sum(known)} of {len(known)} right; {len(matches) - len(known)} not labelled"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", action="store_true")
    arguments = parser.parse_args()
    lexicon = Lexicon.load()
    for part in ("train", "dev"):
        path = arguments.data / "attitude" / f"ru_ethnohate.{part}.jsonl"
        print(f"RuEthnoHate {part}: {recall(lexicon, path)}")
    for language in LANGUAGES:
        matches = sample(lexicon, arguments.data, language)
        if arguments.sample:
            print(*(f"{key}\t{shown}" for key, shown in matches), sep="\n")
        print(f"precision, {language}: {precision(matches)}")


if __name__ == "__main__":
    main()
