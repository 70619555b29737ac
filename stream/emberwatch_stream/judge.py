"""The dictionary and the classifier, one after the other."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from emberwatch_models.classifier import Classifier, Verdict
from emberwatch_models.lexicon import Lexicon


class Judge:
    def __init__(self, dictionaries: tuple[Path, ...] = (), model: Path | None = None) -> None:
        """The shipped dictionary with the user's own, and the shipped model or the user's."""
        self.files = (dictionaries, model)
        self.lexicon = Lexicon.load(dictionaries)
        self.classifier = Classifier.load(model)
        self.version = f"{self.lexicon.version}/{self.classifier.version}"

    def __call__(self, texts: Sequence[str]) -> tuple[list[str], dict[int, Verdict]]:
        """Each text's language, and by position, the verdicts on those that name a group."""
        scan = self.lexicon.scan(texts)
        # A flare-up is often one text pasted many times.
        distinct = {texts[index]: found for index, found in scan.mentions.items()}
        judged = self.classifier.judge(list(distinct), list(distinct.values()))
        verdicts = dict(zip(distinct, judged, strict=True))
        return scan.languages, {index: verdicts[texts[index]] for index in scan.mentions}

    @staticmethod
    def describe(verdict: Verdict | None) -> dict[str, Any]:
        """A verdict as users get it. A post that names no group tells of no clash between any."""
        if verdict is None:
            return {"conflict": 0.0, "mentions": []}
        mentions = [
            {"group": found.mention.group, "attitude": found.attitude}
            | _rounded({name: getattr(found, name) for name in ("hostile", "neutral", "positive")})
            | {"spans": found.mention.spans, "slur": found.mention.slur}
            | _rounded(found.labels)
            for found in verdict.judgements
        ]
        return _rounded({"conflict": verdict.conflict, **verdict.labels}) | {"mentions": mentions}


def _rounded(probabilities: Mapping[str, float]) -> dict[str, Any]:
    return {name: round(value, 4) for name, value in probabilities.items()}


load_judge = cache(Judge)
