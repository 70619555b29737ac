from itertools import product

import pytest

from emberwatch_models.errors import UserError
from emberwatch_models.lexicon import Lexicon

MARTIANS = """\
# Our own additions
[martians]
parents: foreigners
en name: Martians
ru: марсианин, марсианка
ru adjective: марсианский
ru slur: зеленушник
en: Martian
zh: 火星人
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "mine.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Lexicon.load([path])

    return load


def test_a_file_adds_a_group_in_every_form_and_disguise(load, named):
    mine = load(MARTIANS)
    words = ["марсианами", "мapcианок", "зеленушников", "Martians", "火星人", "марсианские"]
    assert named(", ".join(words) + " дети", mine) == {"martians": words}
    assert mine.scan(["зеленушники"]).mentions[0][0].slur
    assert mine.ancestors("martians") == ("foreigners",)
    assert mine.groups["martians"].names["ru"] == "Martians"


def test_a_file_as_notepad_saves_it_means_the_same(load):
    messy = "\ufeff" + MARTIANS.replace("\n", " \r\n").replace("zh: ", "ZH：").replace(", ", " ,")
    assert load(messy).version == load(MARTIANS).version


def test_a_new_word_changes_the_fingerprints_of_its_group_and_those_above(load, lexicon):
    mine = load("[kumyks]\nru: кумыкчанин")
    before, after = lexicon.fingerprints(), mine.fingerprints()
    changed = {group for group in after if after[group] != before[group]}
    assert changed == {"kumyks", *lexicon.ancestors("kumyks")}
    assert mine.version != lexicon.version


def test_comments_and_names_change_no_version(load, lexicon):
    assert load("# nothing\n[tatars]\nen name: Volga Tatars").version == lexicon.version


def test_a_shipped_word_can_be_switched_off_in_all_its_forms(load, named):
    mine = load("[cossacks]\nru off: казак")
    assert named("казаки и казачество", mine) == {"cossacks": ["казачество"]}
    assert "казак" not in mine.related_words()


def test_switching_off_a_longer_name_hides_the_word_inside_it(load, named):
    mine = load('[tatars]\nru off: "кафе татарин"')
    assert named("кафе Татарин открыл татарин", mine) == {"tatars": ["татарин"]}


def test_a_shipped_word_can_be_moved_to_another_group(load):
    assert load("[central-asians]\nru slur: чурка").lookup("чурками") == "central-asians"


def test_a_users_word_counts_even_if_shipped_as_a_homonym(load, named):
    assert named("ох уж этот укроп", load("[ukrainians]\nru slur: укроп")) == {
        "ukrainians": ["укроп"]
    }


def test_thousands_of_words_fit(load):
    words = ["".join(letters) + "ит" for letters in product("бвгдзклмнп", "аоуиэ", repeat=2)]
    words += [f"{word}ан{word}" for word in words]
    mine = load("[many]\nru: " + ", ".join(words))
    assert len(mine.scan([word + "ами" for word in words]).mentions) == len(words)
    assert mine.lookup("армяне") == "armenians"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ru: слово", r"line 1: put a \[group-id\]"),
        ("[Марсиане]", "line 1: .* is not a group id"),
        ("[a]\n\nмарсианин", r"line 3: expected \[group-id\]"),
        ("[a]\nde: Marsianer", "unknown key 'de'"),
        ("[a]\nru: Martian", "Russian letters"),
        ("[a]\nzh: 火", "2 or more"),
        ("[a]\nen: " + "x" * 99, "60 at most"),
        ("[a]\nparents: slav", "did you mean 'slavs'"),
        ("[slavs]\nparents: russians", "its own parent"),
        ("[armenain]\nru off: армянин", "no words"),
        ("[a]\nru: марсианин".encode("cp1251"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*absent\.txt"):
        Lexicon.load([tmp_path / "absent.txt"])
