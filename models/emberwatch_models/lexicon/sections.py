"""The one syntax of every dictionary file: `[title]`, then `key: value, value` lines."""

import re
from pathlib import Path
from typing import NamedTuple

from emberwatch_models.errors import UserError

DATA = Path(__file__).parent / "data"

_COMMENT = re.compile(r"(^|\s)#.*")
_COMMAS = re.compile("[,，、;；]")


class Line(NamedTuple):
    key: str
    value: str
    path: Path
    number: int

    def items(self) -> list[str]:
        return [item for part in _COMMAS.split(self.value) if (item := part.strip())]

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.path}, line {self.number}: {problem}")


class Section(NamedTuple):
    title: str
    header: Line
    lines: list[Line]


def read_sections(path: Path) -> list[Section]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"cannot read the dictionary file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"the dictionary file {path} is not UTF-8: save it as UTF-8") from error

    sections: list[Section] = []
    for number, written in enumerate(text.split("\n"), 1):
        content = (_COMMENT.sub("", written) if "#" in written else written).strip()
        if not content:
            continue
        if content[0] == "[" and content[-1] == "]":
            sections.append(Section(content[1:-1].strip(), Line("", content, path, number), []))
            continue
        key, colon, value = content.replace("：", ":").partition(":")
        line = Line(" ".join(key.lower().split()), value.strip(), path, number)
        if not colon:
            raise line.error(f"expected [group-id] or 'ru: word, word', but found {content[:60]!r}")
        if not sections:
            raise line.error("put a [group-id] line above this one, to say whose words these are")
        sections[-1].lines.append(line)
    return sections
