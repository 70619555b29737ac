"""What each chat is sent, read back with parsers that are not ours."""

import json
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from emberwatch_service.notify.bodies import body
from emberwatch_service.notify.notice import Notice
from emberwatch_service.notify.phrases import PHRASES
from emberwatch_service.notify.routes import Route
from emberwatch_stream.alerts import Alert, Case, Quote
from emberwatch_stream.store.outbox import Message

CHATS = ["slack", "mattermost", "discord", "telegram"]
LIMITS = {"slack": 3000, "mattermost": 4000, "discord": 2000, "telegram": 4096}
LINK = "https://console.example/alerts/a1"
TRAPS = [
    *("@channel", "@everyone", "<!here>", "<@U1>", "<@&1>", "<#C1>", "<https://x.example|y>"),
    *("`", "```", "*", "**", "_", "~~", "||", "\\", "[a](https://x.example)", "![a](b)", ")"),
    *("</code>", "<b>", "&", "&lt;", '"', "\n", "\n# ", "\r", "\u202e", "\0", " ", "😀" * 90, "я"),
]
nasty = st.lists(st.sampled_from(TRAPS), min_size=1, max_size=12).map("".join)


def payload(kind, text="Пост", name="news", url="https://t.me/news/1", spans=(), **options):
    names = {f"{name}{n}": 10 - n for n in range(7)}
    case = Case(
        groups=["tatars"],
        regions=names,
        sources=names,
        words=[f"слово{name}"] * 8,
        authors=21,
        voices="crowd",
    )
    times = {"started_at": 1_700_000_040, "fired_at": 1_700_000_640}
    alert = Alert(
        id="a1", kind="hostility", group_id="tatars", observed=30, expected=1.5, case=case, **times
    )
    chat = {"chat_id": -100} if kind == "telegram" else {}
    route = Route(name="a", kind=kind, url="https://chat.example", **chat, **options)
    notice = Notice(
        Message(1, "a1", "opened", 0, alert),
        [Quote(n, 0, name, url, text, list(spans)) for n in range(5)],
        {"tatars": SimpleNamespace(names={"en": "Tatars", "ru": "татары"})},
        "https://console.example",
        route.language,
        route.links_only,
    )
    return body(route, notice, 1_700_000_700)


def shown(kind, sent):
    match kind:
        case "slack":
            return "\n\n".join(block["text"]["text"] for block in sent["blocks"])
        case "mattermost":
            return f"{sent['text']}\n\n{sent['attachments'][0]['text']}"
        case "alertmanager":
            return sent[0]["annotations"]["description"]
    return sent.get("content") or sent["text"]


def parsed(kind, text):
    """What is outside code spans and links, and the links' addresses."""
    if kind == "telegram":
        root = ElementTree.fromstring(f"<m>{text}</m>")
        assert all(len(child) == 0 and child.tag in ("b", "code", "a") for child in root)
        outside = "".join(f"{e.text if e.tag == 'b' else ''}{e.tail or ''}" for e in root)
        return outside, [link.get("href") for link in root.iter("a")]
    if kind == "slack":
        link = r"<(https://[^<>|\s]+)\|[\w ]+>"
        assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", re.sub(link, "", text))
        return re.sub(rf"`[^`\n]+`|{link}", "", text), re.findall(link, text)
    blocks = MarkdownIt().enable("strikethrough").parse(text)
    assert {block.type for block in blocks} == {"paragraph_open", "inline", "paragraph_close"}
    tokens = [token for block in blocks for token in block.children or ()]
    outside = "".join(token.content for token in tokens if token.type == "text")
    return outside, [token.attrs["href"] for token in tokens if token.type == "link_open"]


@pytest.mark.parametrize("kind", [*CHATS, "alertmanager"])
def test_a_message_makes_the_whole_case(kind):
    text = shown(kind, payload(kind))
    for part in ("Tatars", "30, against 1.5", "2023-11-14 22:14 UTC", "21 accounts", "news0", LINK):
        assert part in text
    assert "Regions" in text and "Sources" in text and "слово" in text
    assert text.count("Пост") == text.count("https://t.me/news/1") == 5


@pytest.mark.parametrize("kind", CHATS)
@given(text=nasty, name=nasty, path=nasty)
@example(text="&" * 9000, name="&" * 900, path="я" * 150)
@example(text="😀" * 9000, name="😀" * 900, path="x" * 9000)
def test_nothing_from_a_post_pings_or_leaves_its_code_span(kind, text, name, path):
    sent = shown(kind, payload(kind, text, name, f"https://posts.example/{path}"))
    assert len(sent.encode("utf-16-le")) // 2 <= LIMITS[kind]
    assert not re.search(r"@\w|<[!@#]|[\0\r\u202e]", sent)
    outside, links = parsed(kind, sent)
    # Only our own words are left: Latin letters, figures and plain punctuation.
    assert re.fullmatch(r"[A-Za-z0-9\s.,:()-]+", outside.replace("*", "", 2 * (kind == "slack")))
    assert links[-1] == LINK
    assert all(link.startswith("https://posts.example/") for link in links[:-1])


@pytest.mark.parametrize("kind", CHATS)
def test_five_long_posts_fit_and_show_their_mentions(kind):
    text = "слова " * 500 + "ТАТАРЫ" + " слова" * 500
    assert shown(kind, payload(kind, text, spans=[(3000, 3006)])).count("ТАТАРЫ") == 5


@pytest.mark.parametrize("kind", CHATS)
def test_only_web_addresses_become_links(kind):
    assert parsed(kind, shown(kind, payload(kind, url="tg://user?id=1")))[1] == [LINK]


@pytest.mark.parametrize("kind", [*CHATS, "generic", "alertmanager"])
def test_links_only_quotes_nothing(kind):
    sent = json.dumps(payload(kind, links_only=True), ensure_ascii=False)
    assert "Пост" not in sent and "слово" not in sent
    assert LINK in sent and "https://t.me/news/1" in sent


def test_previews_and_mentions_are_switched_off():
    slack, discord = payload("slack"), payload("discord")
    assert slack["unfurl_links"] is slack["unfurl_media"] is False
    assert all(block["text"]["verbatim"] for block in slack["blocks"])
    assert (discord["allowed_mentions"], discord["flags"]) == ({"parse": []}, 4)
    assert payload("telegram")["link_preview_options"] == {"is_disabled": True}
    assert "http" not in payload("mattermost")["text"]


def test_a_russian_route_is_written_to_in_russian():
    assert PHRASES["ru"].keys() == PHRASES["en"].keys()
    assert "Растёт враждебность: татары" in payload("telegram", language="ru")["text"]


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("fields", "given_path", "path"),
    [
        ({"kind": "telegram", "chat_id": 1}, "/bot1:AA", "/bot1:AA/sendMessage"),
        ({"kind": "telegram", "chat_id": 1}, "/bot1:AA/sendMessage", "/bot1:AA/sendMessage"),
        ({"kind": "discord"}, "/1/x?thread_id=2", "/1/x?thread_id=2&wait=true"),
        ({"kind": "alertmanager"}, "/prefix/", "/prefix/api/v2/alerts"),
    ],
)
def test_each_receiver_is_called_at_its_own_address(desk, receiver, fields, given_path, path):
    receiver.url = f"http://127.0.0.1:{receiver.port}{given_path}"
    courier = desk.courier(desk.route(receiver, **fields))
    desk.announce("a")
    desk.turn(courier)
    assert receiver.accepted[0].path == path
