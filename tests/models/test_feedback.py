import random

import msgspec
import pytest

from emberwatch_models.classifier import Judgement, Verdict
from emberwatch_models.errors import UserError
from emberwatch_models.feedback import Adjuster, Example, learn
from emberwatch_models.lexicon import Mention

LETTERS = "abcdefghijklmnop"
WORDS = [a + b + c for a in LETTERS for b in LETTERS for c in LETTERS[:4]]


def judged(chance, hostile, word="", name="Tatars"):
    """A post of words as skewed as a language's, and a classifier's verdict on it."""
    words = chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=12)
    attitude = "hostile" if hostile > 0.5 else "neutral"
    mention = Mention(name.lower(), ((0, len(name)),), False)
    judgement = Judgement(mention, attitude, hostile, 1 - hostile, 0.0, {"violence": 0.05})
    return f"{name} {word} {' '.join(words)}", Verdict(0.1, (judgement,), {})


def ordinary(chance, size=1000):
    return [judged(chance, chance.betavariate(0.6, 1.5)) for _ in range(size)]


def attitude(adjuster, pair):
    return adjuster.adjust(*pair).judgements[0].attitude


@pytest.mark.parametrize("word", ["grobnik", "蟑螂窝"])
def test_a_missed_word_is_learned_for_every_group_and_little_else_changes(word):
    chance = random.Random(0)
    examples = [Example(*judged(chance, 0.1, word), 0, "hostile") for _ in range(36)]
    adjuster, trial = learn(examples, ordinary(chance), None)
    assert (trial.learned_from, trial.errors_before, trial.errors_after) == (24, 12, 0)
    adjuster = Adjuster.restore(adjuster.dump())
    swapped = [judged(random.Random(1), 0.1, word, name) for name in ("Tatars", "Armenians")]
    assert len({adjuster.adjust(*pair).judgements[0].hostile for pair in swapped}) == 1
    assert attitude(adjuster, swapped[1]) == "hostile"
    changed = [attitude(adjuster, p) != p[1].judgements[0].attitude for p in ordinary(chance)]
    assert sum(changed) < 30
    assert learn(examples, ordinary(chance), adjuster)[0] is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("directions", [["hostile"], ["neutral"], ["hostile", "neutral"]])
def test_errors_with_nothing_in_common_publish_nothing(seed, directions):
    chance = random.Random(seed)
    examples = []
    for wanted in chance.choices(directions, k=60):
        given = chance.uniform(0.2, 0.5) + 0.3 * (wanted == "neutral")
        examples.append(Example(*judged(chance, given), 0, wanted))
    assert learn(examples, ordinary(chance), None)[0] is None


def test_a_lesson_is_found_among_errors_that_have_nothing_in_common():
    chance = random.Random(0)
    examples = [Example(*judged(chance, 0.3, "grobnik" * (n % 2)), 0, "hostile") for n in range(60)]
    adjuster, trial = learn(examples, ordinary(chance), None)
    assert attitude(adjuster, judged(chance, 0.3, "grobnik")) == "hostile"
    assert trial.others_changed <= 2


def test_a_lesson_that_would_change_many_other_verdicts_is_not_published():
    chance = random.Random(0)
    examples = [Example(*judged(chance, 0.4, "market"), 0, "hostile") for _ in range(90)]
    others = ordinary(chance, 400) + [judged(chance, 0.4, "market") for _ in range(41)]
    adjuster, trial = learn(examples, others, None)
    assert trial.errors_after < trial.errors_before
    assert (adjuster, "too many" in trial.outcome) == (None, True)


def test_one_text_corrected_many_times_proves_nothing():
    chance = random.Random(0)
    examples = [Example(*judged(chance, 0.1, "grobnik"), 0, "hostile")] * 50
    assert "it takes" in learn(examples, ordinary(chance), None)[1].outcome


def test_conflict_and_violence_are_learned_too():
    chance = random.Random(0)
    said = {"violence": True, "conflict": True}
    examples = [Example(*judged(chance, 0.9, "torches"), 0, **said) for _ in range(45)]
    adjuster, _ = learn(examples, ordinary(chance), None)
    verdict = adjuster.adjust(*judged(chance, 0.9, "torches"))
    assert min(verdict.conflict, verdict.judgements[0].labels["violence"]) > 0.5


def test_a_newer_format_is_refused():
    with pytest.raises(UserError, match="newer"):
        Adjuster.restore(msgspec.msgpack.encode({"format": 2}))
