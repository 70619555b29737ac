"""Harmless posts in open wording: everyday sentences with a group put in for a word like "people".

Nearly all public sentences that generalise about a group are hostile. Trained on those alone, a
model takes any unfamiliar statement about a group for an attack.
"""

import re
from collections.abc import Iterable, Iterator

from emberwatch_models.lexicon import Mention
from training.examples import Post

_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]?")
_PERSONS = re.compile(
    r"\b(?:они|мы|люд(?:и|ей|ям|ьми)|дет(?:и|ей|ям)|ребят[а]?|девушки|мужики|родители|друзья"
    r"|(?:жител|пользовател|исследовател|водител|врач|сосед|гост|зрител)(?:и|ей|ям)"
    r"|(?:студент|турист|специалист|эксперт|клиент|сотрудник|разработчик|школьник)(?:ы|и|ов|ам)"
    r"|учен?ые|учёные|they|people|kids|friends|guys|residents|students|folks|families|fans|parents)\b"
    r"|他们|网友|男子|女子|年轻人|大学生|游客|村民|市民|老人|学生|家长|女孩|男孩|乘客",
    re.IGNORECASE,
)


def recast_posts(harmless: Iterable[str]) -> Iterator[Post]:
    for text in harmless:
        for sentence in _SENTENCE.findall(text[:600]):
            if 20 <= len(sentence.encode()) <= 220 and (found := _PERSONS.search(sentence)):
                mention = Mention("anyone", (found.span(),), False)
                yield Post(sentence, [mention], "recast", groups={0: {"hostile": 0, "violence": 0}})
                break
