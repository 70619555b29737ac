"""The report's phrases, names, numbers and dates, in English or Russian."""

import tomllib
from datetime import datetime
from importlib.resources import files

from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.regions import region_name
from emberwatch_stream.study.timeline import Timeline

_LANGUAGES = ("en", "ru")


class Wording:
    def __init__(self, language: str, lexicon: Lexicon, timeline: Timeline) -> None:
        self.language, self._groups, self._timeline = language, lexicon.groups, timeline
        both = tomllib.loads((files(__package__) / "phrases.toml").read_text("utf-8"))
        self._phrases = {key: each[_LANGUAGES.index(language)] for key, each in both.items()}

    def __call__(self, key: str, **values: object) -> str:
        return str(self._phrases[key]).format(**values)

    def group(self, group: str) -> str:
        return self._groups[group].names[self.language] if group in self._groups else group

    def region(self, region: str) -> str:
        return region_name(region, self.language)

    def date(self, time: int) -> str:
        return datetime.fromtimestamp(time, self._timeline.zone).strftime("%Y-%m-%d")

    def periods(self, run: range) -> str:
        """A run of the timeline's periods."""
        first, last = self._timeline.label(run[0]), self._timeline.label(run[-1], end=True)
        return first if first == last else f"{first} – {last}"

    def number(self, value: float) -> str:
        return self.decimal(value, 0)

    def decimal(self, value: float, digits: int = 1) -> str:
        text = f"{value:,.{digits}f}".replace("-", "−")
        return text.replace(",", "\u202f").replace(".", ",") if self.language == "ru" else text

    def percent(self, share: float) -> str:
        """With more digits for a smaller share."""
        digits = 0 if share >= 0.0995 or share == 0 else 1 if share >= 0.001 else 2
        return self.decimal(100 * share, digits) + "%"
