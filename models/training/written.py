"""Model-written training posts: minimal pairs that the public sets have too few of.

They teach what a bag of words cannot: negation, quotation, news of an attack, and which of two
groups a remark is about.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from emberwatch_models.classifier.verdicts import GROUP_LABELS, POST_OUTPUTS
from emberwatch_models.lexicon import Mention
from training.examples import Answers, Post, attitude_answers, lot, read_lines
from training.grammar import Grammar

HERE = Path(__file__).parent
_SLOT = re.compile(r"\{([ABS])[^}]*\}")
_HATE = "+hostile +conflict +negative_tone -positive_tone -contact -victim -superior"
_CALM = "-hostile -violence -inferior -dangerous"
_QUIET = "-conflict -victim -aggressor"

# Section: how often it is drawn, and what is true (+) or false (-) of it.
_SECTIONS = {
    "violence": (12, f"{_HATE} +violence"),
    "contempt": (10, f"{_HATE} +inferior -violence -aggressor"),
    "menace": (8, f"{_HATE} +dangerous -violence -individual"),
    "rejection": (10, f"{_HATE} -violence"),
    "endorsed": (5, _HATE),
    "countered": (11, f"{_CALM} -positive_tone -aggressor"),
    "reported": (2, f"{_CALM} -positive +conflict -positive_tone -contact"),
    "slur quoted": (2, f"{_CALM} -positive -positive_tone"),
    "denied": (12, f"{_CALM} -aggressor -superior"),
    "kind": (9, f"{_CALM} {_QUIET} +positive +positive_tone -negative_tone"),
    "together": (1, f"{_CALM} {_QUIET} +positive +contact -negative_tone"),
    "plain": (9, f"{_CALM} {_QUIET} -positive -negative_tone -positive_tone -contact -superior"),
    "harsh": (5, f"{_CALM} -positive -conflict -aggressor -positive_tone"),
    "attacked": (7, f"{_CALM} -positive +conflict +victim -aggressor -positive_tone -contact"),
    "clash": (1.5, f"{_CALM} -positive +conflict -positive_tone -contact -individual"),
}
_HOSTILE = ("violence", "contempt", "menace", "rejection")
_HARMLESS = ("kind", "kind", "plain", "denied")


def drawn_posts(
    language: str, count: int, slurs: Sequence[str], fillers: Sequence[str], rng: random.Random
) -> Iterator[Post]:
    """Draw from the phrase file. `fillers` are everyday texts that name no group."""
    grammar = Grammar(HERE / "phrases" / f"{language}.txt")
    space = "" if language == "zh" else " "
    weights = [weight for weight, _ in _SECTIONS.values()]
    for section in rng.choices([*_SECTIONS], weights, k=count):
        text, answers = grammar.say(section, rng), _answers(section)
        groups, whole, slurred = dict.fromkeys("ABS", answers), answers, "S"
        roll = rng.random()
        if section in _HOSTILE and roll < 0.22:
            other = rng.choice(_HARMLESS)
            parts = [text, grammar.say(other, rng).replace("{A}", "{B}")]
            rng.shuffle(parts)
            text = grammar.say("joint", rng).join(parts)
            groups["B"], whole = _answers(other), {"conflict": 1}
        elif section in ("kind", "plain") and roll < 0.12:
            other = rng.choice(_HARMLESS)
            text += grammar.say("joint", rng) + grammar.say(other, rng).replace("{A}", "{B}")
            groups["B"], whole = _answers(other), {}
        elif section == "plain" and roll > 0.8:  # a slur in passing is still a slur
            groups["A"], whole, slurred = {"hostile": 1, "violence": 0}, {}, "AS"
        elif section in (*_HOSTILE, "endorsed", "countered", "reported") and roll > 0.88:
            slurred = "AS"
        if rng.random() < 0.15:
            text = grammar.say("opening", rng) + space + text
        if rng.random() < 0.6:
            text += grammar.say("closing", rng)
        if rng.random() < 0.15:
            text = _among(text, fillers, language, rng)
            whole = {"conflict": whole["conflict"]} if "conflict" in whole else {}
        # Now and then any word stands in, as a slur that a user adds will be new to the model.
        pool = (
            slurs if rng.random() < 0.8 else [rng.choice(fillers).split()[0][: 7 if space else 2]]
        )
        words = {slot: rng.choice(pool) for slot in slurred}
        yield _fill(text, groups, whole, words, f"phrases.{section}", held_out=False)


def contrast_posts(language: str, fillers: Sequence[str] = ()) -> Iterator[Post]:
    """The labelled templates: by themselves, or set among `fillers` as parts of longer posts."""
    rng = random.Random(0)
    for line in read_lines(HERE / "labels" / f"contrast.{language}.jsonl"):
        groups = {
            slot: attitude_answers(group["attitude"])
            | {name: name in group["labels"] for name in GROUP_LABELS}
            for slot, group in line["groups"].items()
        }
        whole: Answers = {name: name in line["labels"] for name in POST_OUTPUTS}
        held_out = lot(line["set"], 4) == 0
        text = _among(line["text"], fillers, language, rng) if fillers else line["text"]
        yield _fill(text, groups, whole, {}, f"contrast.{language}", held_out)


def _answers(section: str) -> Answers:
    return {word[1:]: word[0] == "+" for word in _SECTIONS[section][1].split()}


def _among(text: str, fillers: Sequence[str], language: str, rng: random.Random) -> str:
    stop = "。" if language == "zh" else ". "
    before, after = rng.choice(((1, 0), (3, 0), (0, 1), (1, 1)))
    parts = [*rng.sample(fillers, before), text, *rng.sample(fillers, after)]
    return "".join(part + (" " if part[-1] in ".!?。！？" else stop) for part in parts)


def _fill(
    template: str,
    groups: Mapping[str, Answers],
    whole: Answers,
    slurs: Mapping[str, str],
    source: str,
    held_out: bool,
) -> Post:
    """Neutral names are masked before any model reads them, so a slot's letter serves as one."""
    text = ""
    spans: dict[str, list[tuple[int, int]]] = {}
    for i, piece in enumerate(_SLOT.split(template)):
        if i % 2:
            word = slurs.get(piece, piece)
            spans.setdefault(piece, []).append((len(text), len(text) + len(word)))
        text += word if i % 2 else piece
    mentions = [Mention(slot, tuple(own), slot in slurs) for slot, own in spans.items()]
    answers = {
        i: {name: value for name, value in groups[slot].items() if name not in POST_OUTPUTS}
        for i, slot in enumerate(spans)
    }
    whole = {name: value for name, value in whole.items() if name in POST_OUTPUTS}
    return Post(text, mentions, source, held_out, answers, whole)
