"""Reads the public data sets and our own labels as training posts. No `dev` file is opened."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from emberwatch_models.classifier.verdicts import GROUP_LABELS, POST_OUTPUTS
from emberwatch_models.lexicon import Lexicon, Mention
from training.examples import Example, Post, attitude_answers, digest, examples, lot, read_lines
from training.recast import recast_posts
from training.written import HERE, contrast_posts, drawn_posts

LANGUAGES = ("ru", "en", "zh")
SOURCES = {
    "ethnohate": "attitude/ru_ethnohate.train.jsonl",
    "hatexplain": "attitude/en_hatexplain.train.jsonl",
    "dynahate": "attitude/en_dynahate.train.jsonl",
    "toxigen": "attitude/en_toxigen.jsonl",
    "cold": "attitude/zh_cold.train.jsonl",
    "forum": "ordinary/ru_forum_comments.jsonl",
    "vk": "ordinary/ru_vk_comments.jsonl",
    "taiga": "ordinary/ru_taiga.jsonl",
    "tweets": "ordinary/en_tweets.jsonl",
    "telegram": "streams/ru_telegram_news.jsonl",
    "crisis": "streams/crisis_tweets.jsonl",
    "weibo": "streams/zh_weibo_titles.jsonl",
}
NEWS = ("telegram", "crisis", "weibo")
_FILLERS = {"ru": "taiga", "en": "tweets", "zh": "weibo"}
_SCARCE = ("ethnohate", *NEWS)
_SHARES = {"hatexplain": 0.5, "dynahate": 0.3, "toxigen": 0.4, "cold": 0.3, "recast": 0.5}
_DRAWN = {"ru": 4000, "en": 2500, "zh": 3000}
# HateXplain's ethnic and religious targets, and the groups that each surely covers.
TARGETS = {
    "African": ("black-people", "africans"),
    "Arab": ("arabs", "muslims"),
    "Asian": ("asians",),
    "Caucasian": ("white-people",),
    "Hispanic": ("latinos",),
    "Indian": ("south-asians",),
    "Indigenous": ("indigenous-peoples",),
    "Islam": ("muslims", "arabs"),
    "Jewish": ("jews",),
    "Refugee": ("migrants",),
}

Line = dict[str, Any]


def kept_for_measuring(text: str) -> bool:
    """Half of the news is never trained on. Reposts mostly share their opening, and so a half."""
    return lot(text[:40], 2) == 0


def own_labels() -> dict[str, Line]:
    """Our model-labelled posts, by the digest of their text."""
    paths = [HERE / "labels" / f"posts.{language}.jsonl" for language in LANGUAGES]
    return {line["hash"]: line for path in paths for line in read_lines(path)}


def find(lexicon: Lexicon, word: str, mentions: Sequence[Mention]) -> int | None:
    """Which mention a label's word means, if any."""
    group = lexicon.lookup(word)
    return next((i for i, mention in enumerate(mentions) if mention.group == group), None)


class Corpus:
    def __init__(self, data: Path, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._own = own_labels()
        self._fillers: dict[str, list[str]] = {}
        self.posts = [post for source in SOURCES for post in self._read(data, source)]
        self._slurs = _slurs(self.posts)
        self.posts += [post for language in LANGUAGES for post in contrast_posts(language)]
        self.examples = examples(self.posts)

    def drawn(self, language: str, count: int, rng: random.Random) -> list[Example]:
        fillers = self._fillers[_FILLERS[language]]
        posts = [*drawn_posts(language, count, self._slurs[language], fillers, rng)]
        # Every labelled post names a group, but `conflict` is also asked of those that name none.
        everyday = ["", *rng.sample(fillers, count // 30)]
        posts += [Post(text, (), "phrases.everyday", whole={"conflict": 0}) for text in everyday]
        return examples(posts)

    def held_out(self) -> list[Example]:
        """What calibrates. The templates come twice, so that long posts have minimal pairs too."""
        among = [
            post
            for language, source in _FILLERS.items()
            for post in contrast_posts(language, self._fillers[source])
        ]
        return [example for example in self.examples + examples(among) if example.held_out]

    def round(self, rng: random.Random) -> list[Example]:
        """One round of fine-tuning: the scarce data whole, a share of the rest, fresh phrases."""
        chosen = [
            example
            for example in self.examples
            if not example.held_out
            if rng.random() < _SHARES.get(example.source, 1) or example.has_post_labels
        ]
        chosen += [example for example in chosen if example.source.startswith("contrast")]
        for language in LANGUAGES:
            chosen += self.drawn(language, _DRAWN[language], rng)
        return chosen

    def _read(self, data: Path, source: str) -> Iterator[Post]:
        lines = read_lines(data / SOURCES[source])
        if source in NEWS:
            lines = [line for line in lines if not kept_for_measuring(line["text"])]
        texts = [line["text"] for line in lines]
        found = self._lexicon.scan(texts).mentions
        self._fillers[source] = [t for i, t in enumerate(texts) if i not in found and len(t) > 8]
        if not SOURCES[source].startswith("attitude"):
            calm = (i for i, line in enumerate(lines) if not int(line.get("toxic", 0)))
            yield from recast_posts(texts[i] for i in calm if i not in found)
        keys = [line.get("cluster") or line["text"][:40] for line in lines]
        own = [self._own.get(digest(text)) for text in texts]
        untouched = {
            k for k, ours in zip(keys, own, strict=True) if ours and ours["split"] == "test"
        }
        for i, line in enumerate(lines):
            post = Post(texts[i], found.get(i, ()), source)
            ours = own[i]
            if keys[i] in untouched or not (post.mentions or ours):
                continue
            post.held_out = lot(source + keys[i], 8 if ours or source in _SCARCE else 16) == 0
            self._label(post, line)
            if ours:
                self._add_own(post, ours)
            yield post

    def _label(self, post: Post, line: Line) -> None:
        everyone = range(len(post.mentions))
        slurred = [i for i in everyone if post.mentions[i].slur]
        harmless = False
        match post.source:
            case "ethnohate":
                # Two words can name one group; then the hostile label, read last, stands.
                for word, attitude in sorted(
                    line["attitudes"].items(), key=lambda p: p[1] == "hostile"
                ):
                    if (i := find(self._lexicon, word, post.mentions)) is not None:
                        post.groups[i] = attitude_answers(attitude)
            case "hatexplain":
                harmless = line["label"] == "normal"
                aimed = {group for target in line["targets"] for group in TARGETS.get(target, ())}
                if aimed and not harmless:
                    hit = [i for i in everyone if aimed & self._family(post.mentions[i].group)]
                    post.suspects = hit or [*everyone]
            case "dynahate" | "toxigen" | "cold":
                harmless = not (
                    line.get("hate") or line.get("offensive") or line.get("label") == "hate"
                )
                # An insult to a province that names a people in passing says nothing about them.
                if not harmless and line.get("topic") != "region":
                    post.suspects = slurred or [*everyone]
            case "forum" | "vk" if int(line["toxic"]):
                post.suspects = slurred
            case _:
                harmless = not slurred
        if harmless:
            post.groups = {i: {"hostile": 0, "violence": 0} for i in everyone}
        if harmless and post.source in NEWS:
            for answers in post.groups.values():
                answers["positive"] = 0

    def _family(self, group: str) -> set[str]:
        return {group, *self._lexicon.ancestors(group)}

    def _add_own(self, post: Post, ours: Line) -> None:
        post.whole = {name: name in ours["labels"] for name in POST_OUTPUTS}
        for group in ours["groups"]:
            if (i := find(self._lexicon, group["word"], post.mentions)) is None:
                continue
            answers = post.groups.setdefault(i, {})
            if "attitude" in group:
                # Where people labelled hostility, their word stands over ours.
                settled = "hostile" in answers or post.suspects
                for name, value in attitude_answers(group["attitude"]).items():
                    if name != "hostile" or not settled:
                        answers[name] = value
            answers.update({name: name in group["labels"] for name in GROUP_LABELS})


def _slurs(posts: list[Post]) -> dict[str, list[str]]:
    """By language, the slurs that the data shows to be mostly meant as such."""
    uses: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
    for post in posts:
        for i, mention in enumerate(post.mentions):
            if mention.slur and len(mention.spans) == 1:
                word = post.text[slice(*mention.spans[0])].lower()
                hostile = i in post.suspects or bool(post.groups.get(i, {}).get("hostile"))
                if hostile or i in post.groups:
                    uses[SOURCES[post.source].split("/")[1][:2], word][hostile] += 1
    return {
        language: [w for (own, w), n in uses.items() if own == language and n[True] > 2 * n[False]]
        for language in LANGUAGES
    }
