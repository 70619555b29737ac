import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_stream import regions
from emberwatch_stream.regions import region_id, region_name

SPELLINGS = {
    "moscow": ["Москва", "г. Москва", " MOSCOW ", "Moskva", "莫斯科", "Москва, Россия"],
    "moscow-oblast": ["Московская обл.", "Moscow Region", "Подмосковье", "Moskovskaya oblast"],
    "tatarstan": ["Респ. Татарстан", "Republic of Tatarstan", "Республика Татарстан (Татарстан)"],
    "yekaterinburg": ["Ekaterinburg", "Екатеринбург"],
    "oryol": ["Орёл", "Орел", "Oryol"],
    "altai-republic": ["Республика Алтай"],
    "altai-krai": ["Алтайский край", "Altai Territory"],
    "xinjiang": ["新疆", "新疆维吾尔自治区", "IP属地：新疆", "Синьцзян", "Xinjiang Province"],
    "guangdong": ["广东省", "发布于 广东", "广东 深圳"],
    "kazan": ["Kazan, Russia", "Россия, Казань"],
    "kyrgyzstan": ["Киргизия", "Кыргызстан", "吉尔吉斯斯坦"],
    "moscow-idaho": ["Moscow, Idaho"],
    "малые-вяземы": ["Малые  Вязёмы", "МАЛЫЕ ВЯЗЕМЫ"],
    "": ["", " ", "n/a", "Не определено", "其他"],
}


@pytest.mark.parametrize("region", SPELLINGS)
def test_a_region_is_one_region_however_it_is_spelled(region):
    assert {region_id(spelling) for spelling in SPELLINGS[region]} == {region}


def test_no_listed_spelling_belongs_to_two_regions():
    for row in regions._rows():
        assert {region_id(name) for name in regions._spellings(row)} == {row[0]}


def test_a_region_is_shown_in_the_readers_language():
    names = [region_name("moscow", language) for language in ("ru", "zh", "fr")]
    assert names == ["Москва", "莫斯科", "Moscow"]
    assert region_name("elsewhere", "ru") == "elsewhere"


@settings(max_examples=500)
@given(st.text(max_size=300) | st.text("aİßЁй\u0301@-, ǅ℃市", max_size=80))
def test_an_id_is_short_safe_and_its_own_id(spelling):
    region = region_id(spelling)
    assert len(region) <= regions.LONGEST_ID
    assert "@" not in region and "\0" not in region
    assert region_id(region) == region
