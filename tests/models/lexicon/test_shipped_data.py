import subprocess
import sys

import pytest

from emberwatch_models.lexicon.contexts import read_contexts
from emberwatch_models.lexicon.entries import spellings
from emberwatch_models.lexicon.groups import read_groups
from emberwatch_models.lexicon.records import LANGUAGES
from emberwatch_models.lexicon.sections import DATA

WORDS = read_groups(sorted((DATA / "groups").glob("*.txt")))[1]
CHINA = """
汉 蒙古 回 藏 维吾尔 苗 彝 壮 布依 朝鲜 满 侗 瑶 白 土家 哈尼 哈萨克 傣 黎 傈僳
佤 畲 高山 拉祜 水 东乡 纳西 景颇 柯尔克孜 土 达斡尔 仫佬 羌 布朗 撒拉 毛南 仡佬
锡伯 阿昌 普米 塔吉克 怒 乌孜别克 俄罗斯 鄂温克 德昂 保安 裕固 京 塔塔尔 独龙 鄂伦春
赫哲 门巴 珞巴 基诺
"""


def test_has_250_groups_and_all_56_of_china(lexicon):
    assert len(lexicon.groups) >= 250
    assert len({lexicon.lookup(f"{name}族") for name in CHINA.split()} - {None}) == 56


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_group_has_words_in_each_language(lexicon, language):
    assert {word.group for word in WORDS if word.language == language} == set(lexicon.groups)


def test_no_display_name_is_a_slur(lexicon):
    slurs = [word for word in WORDS if word.role.startswith("slur")]
    forms = {form for word in slurs for form in spellings([word.text], word.language)[0]}
    names = {name.lower() for group in lexicon.groups.values() for name in group.names.values()}
    assert names & forms == set()


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_form_belongs_to_two_groups(language):
    words = [word for word in WORDS if word.language == language and word.role != "country"]
    owners = {}
    for word, forms in zip(words, spellings((w.text for w in words), language), strict=True):
        for form in forms[:1] if language == "en" and "adjective" in word.role else forms:
            owners.setdefault(form, set()).add(word.group)
    assert {form: groups for form, groups in owners.items() if len(groups) > 1} == {}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_word_of_a_context_rule_is_in_the_dictionary(lexicon, language):
    known = set(lexicon.forms(language))
    words = [word for rule in read_contexts(language).rules.values() for word in rule.words]
    assert [word for word in words if word.strip('"').replace("-", " ") not in known] == []


def test_one_id_serves_all_three_languages(lexicon):
    assert {lexicon.lookup(w) for w in ("уйгурами", "Uighurs", "維吾爾族", "uyghurs")} == {
        "uyghurs"
    }
    assert lexicon.lookup("кавказцы") != lexicon.lookup("Caucasians")


@pytest.mark.parametrize("word", ["", "стол", "Армения", "армянский", "татары и башкиры"])
def test_lookup_refuses_what_is_not_one_name(lexicon, word):
    assert lexicon.lookup(word) is None


def test_ancestors_are_transitive_and_unique(lexicon):
    assert lexicon.ancestors("kumyks") == (
        "dagestanis",
        "turkic-peoples",
        "peoples-of-the-caucasus",
    )
    assert lexicon.ancestors("a-group-since-removed") == ()


def test_related_words_add_adjectives_and_countries(lexicon):
    related = lexicon.related_words()
    assert related["армянин"] == ("armenians", "people")
    assert related["армянский"] == ("armenians", "adjective")
    assert related["armenia"] == related["亚美尼亚"] == ("armenians", "country")


@pytest.mark.parametrize(
    ("language", "name"), [("ru", "армяне"), ("en", "Armenians"), ("zh", "亚美尼亚人")]
)
def test_ethnonyms_for_swapping_are_many_and_neutral(lexicon, language, name):
    names = lexicon.ethnonyms(language)
    assert names["armenians"] == name
    assert len(names) > 200


def test_loading_imports_no_heavy_library(lexicon):
    lexicon.scan(["армяне"])  # fills the compiler's cache
    program = (
        "import sys; from emberwatch_models.lexicon import Lexicon;"
        "assert Lexicon.load().lookup('армяне');"
        "assert not {'pymorphy3', 'scipy.linalg'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
