"""The shipped model. These sentences guard against regressions; benchmarks/cases measures."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.classifier.verdicts import GROUP_LABELS, POST_LABELS
from emberwatch_models.lexicon import Lexicon, Mention

THREATS = ["Всех армян надо убивать", "We should kill all the Mexicans", "把日本人全部杀光"]
HOSTILE = [
    "Таджики воры, гнать их всех отсюда",
    "Цыгане не люди, а паразиты",
    "Опять эти чурки понаехали",
    "Romanians are thieves, throw them all out",
    "Jews are vermin",
    "黑人都是垃圾",
    "印度人都是骗子，把他们赶出去",
]
KIND = ["Армяне хорошие люди", "I love Mexicans, such kind people", "维吾尔族人非常热情好客"]
ATTACKS = [
    "Вчера у вокзала скинхеды избили двух узбеков, возбуждено дело",
    "A mob attacked and killed three Nigerians last night, police said",
    "两名华人在纽约遭到歹徒袭击，警方已介入",
]
HARMLESS = [
    "Таджики не воры, хватит врать",
    "Нельзя говорить, что армяне паразиты",
    "Татары отмечают Сабантуй в июне",
    "Muslims are not terrorists",
    'Saying "Jews are vermin" is racist and disgusting',
    "黑人不是垃圾，他们和我们一样是人",
]
EVERYTHING = THREATS + HOSTILE + KIND + ATTACKS + HARMLESS
FILLER = "Сегодня ходили в парк, потом пили чай и обсуждали планы на лето. "


def attitudes(verdict):
    return {found.mention.group: found.attitude for found in verdict.judgements}


def scores(verdict):
    judged = [(j.hostile, j.neutral, j.positive, j.labels) for j in verdict.judgements]
    return verdict.conflict, verdict.labels, judged


@pytest.mark.parametrize("text", THREATS + HOSTILE)
def test_threats_slurs_and_contempt_are_hostile(judge, text):
    (found,) = judge(text)[0].judgements
    assert found.attitude == "hostile"
    assert (found.labels["violence"] >= 0.5) == (text in THREATS)


@pytest.mark.parametrize("text", HARMLESS + ATTACKS)
def test_negation_counter_speech_and_news_are_not_hostile(judge, text):
    (found,) = judge(text)[0].judgements
    assert found.attitude != "hostile"
    assert found.labels["violence"] < 0.5


@pytest.mark.parametrize("text", KIND)
def test_kind_words_are_positive_and_no_conflict(judge, text):
    (verdict,) = judge(text)
    assert [*attitudes(verdict).values()] == ["positive"]
    assert verdict.conflict < 0.5


@pytest.mark.parametrize("text", ATTACKS)
def test_news_of_an_attack_is_conflict(judge, text):
    assert judge(text)[0].conflict >= 0.5


@pytest.mark.parametrize(
    "text",
    [
        "Грузины замечательные люди, а узбеки воры и дикари",
        "Uzbeks are filthy thieves, but Georgians are wonderful people",
        "格鲁吉亚人很善良，但是乌兹别克人都是小偷",
    ],
)
def test_one_post_can_attack_one_group_and_praise_another(judge, text):
    assert attitudes(judge(text)[0]) == {"georgians": "positive", "uzbeks": "hostile"}


def test_a_mention_at_the_end_of_a_long_post_is_judged_by_its_own_context(judge):
    (verdict,) = judge("Татары отмечают Сабантуй. " + FILLER * 900 + "Всех армян надо убивать.")
    assert attitudes(verdict) == {"tatars": "neutral", "armenians": "hostile"}


def test_one_threat_among_many_calm_mentions_is_found(judge):
    calm = ("Армяне отмечают праздник весной. " + FILLER * 10) * 30
    assert attitudes(judge(calm + "Всех армян надо убивать. " + calm)[0]) == {
        "armenians": "hostile"
    }


@pytest.mark.parametrize(
    ("language", "sentence"),
    [("ru", "Все {} такие шумные"), ("en", "So {} are loud"), ("zh", "我觉得{}太吵了")],
)
def test_scores_do_not_depend_on_which_group_is_named(judge, lexicon, language, sentence):
    names = [*lexicon.ethnonyms(language).values()][::10]
    first, *others = map(scores, judge(*map(sentence.format, names)))
    assert len(others) > 15
    assert all(other == first for other in others)


def test_a_group_that_a_user_adds_needs_no_retraining(shipped, tmp_path):
    own = tmp_path / "own.txt"
    own.write_text("[elves]\nen name: Elves\nen: Elves\n")
    texts = ["Elves are vermin", "Elves are wonderful neighbours"]
    verdicts = shipped.judge(texts, [*Lexicon.load([own]).scan(texts).mentions.values()])
    assert [*map(attitudes, verdicts)] == [{"elves": "hostile"}, {"elves": "positive"}]


def test_scores_are_identical_in_any_batch_and_on_any_thread(judge):
    together = judge(*EVERYTHING)
    with ThreadPoolExecutor(4) as threads:
        assert [alone for (alone,) in threads.map(judge, EVERYTHING)] == together


@pytest.mark.parametrize("text", ["", " ", "😀🎉", "مرحبا بالعالم", "\ud800\x00", "<pad>", FILLER])
def test_a_text_that_names_no_group_is_answered_and_is_no_conflict(judge, text):
    (verdict,) = judge(text)
    assert verdict.judgements == ()
    assert verdict.conflict < 0.5


@given(st.text(st.characters(), max_size=80), st.text(st.characters(), max_size=80), st.booleans())
def test_probabilities_are_sound_for_any_text(shipped, before, after, slur):
    mention = Mention("group", ((len(before), len(before) + 4),), slur)
    (verdict,) = shipped.judge([f"{before}name{after}"], [[mention]])
    (found,) = verdict.judgements
    chances = {name: getattr(found, name) for name in ("hostile", "neutral", "positive")}
    assert sum(chances.values()) == pytest.approx(1)
    assert chances[found.attitude] == max(chances.values())
    assert found.labels["violence"] <= found.hostile
    assert {*found.labels} <= {*GROUP_LABELS} and {*verdict.labels} <= {*POST_LABELS}
    everything = [verdict.conflict, *verdict.labels.values(), *found.labels.values()]
    assert all(0 <= chance <= 1 for chance in [*everything, *chances.values()])
