"""X (Twitter): API v1.1, and v2 as pages or flattened."""

import html
import re
from collections.abc import Iterator, Mapping

from emberwatch_stream.posts import Record, Skipped
from emberwatch_stream.readers.fields import make_deletion, make_post
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import TimeReader

_TWEET_KEYS = frozenset(
    {"id_str", "full_text", "extended_tweet", "retweeted_status", "edit_history_tweet_ids"}
    | {"referenced_tweets", "public_metrics", "note_tweet", "possibly_sensitive"}
)
_NOTICES = frozenset(
    {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
)
_BARE_TWEET = frozenset({"id", "text", "created_at", "author_id", "conversation_id", "lang"})
_RETWEET = re.compile(r"RT @\w+: ")

Included = Mapping[tuple[str, str], Item]


def recognises(item: Item) -> bool:
    if "text" in item or "full_text" in item:
        if _TWEET_KEYS.isdisjoint(item):
            bare = "author_id" in item and _BARE_TWEET.issuperset(item)
            return bare and _time_in_id(str(item.get("id"))) is not None
        return "id" in item or "id_str" in item
    return isinstance(item.get("delete"), dict) or (bool(item) and _NOTICES.issuperset(item))


def is_page(item: Item) -> bool:
    """Is this a v2 reply, whose `data` holds tweets?"""
    meta = item.get("meta")
    counted = isinstance(meta, dict) and "result_count" in meta
    return counted or ("data" in item and ("includes" in item or "matching_rules" in item))


def included(page: Item) -> Included:
    """The retweeted tweets and the places that a page's tweets point to."""
    includes = page.get("includes") or {}
    kinds = ("tweets", "places")
    return {(kind, entry["id"]): entry for kind in kinds for entry in includes.get(kind, ())}


def read(item: Item, times: TimeReader, includes: Included | None = None) -> Iterator[Record]:
    if "delete" in item:
        gone = item["delete"].get("status") or item["delete"].get("tweet")
        yield make_deletion("x", gone.get("id_str") or gone["id"]) if gone else Skipped()
        return
    if _NOTICES.issuperset(item):
        yield Skipped()
        return
    includes = includes or {}
    tweet_id = item.get("id_str") or item["id"]
    geo = item.get("geo") or {}
    place = item.get("place") or includes.get(("places", geo.get("place_id", "")), geo)
    author = item.get("user") or item.get("author") or {}
    post = make_post(
        "x",
        tweet_id,
        _text(item, includes),
        times.post_time(item.get("created_at") or _time_in_id(str(tweet_id))),
        source="x.com",
        author=item.get("author_id") or author.get("id_str") or author.get("id"),
        region=place.get("name"),
        lang=item.get("lang"),
        url=f"https://x.com/i/status/{tweet_id}",
    )
    # An edit is a new tweet, which lists every version of itself, the oldest first.
    versions = item.get("edit_history_tweet_ids") or item.get("edit_history", {}).get(
        "edit_tweet_ids", []
    )
    if post.id in versions:
        for older in versions[: versions.index(post.id)]:
            yield make_deletion("x", older)
    yield post


def _text(tweet: Item, includes: Included) -> str:
    text = _own_text(tweet)
    original = tweet.get("retweeted_status")
    for reference in tweet.get("referenced_tweets") or ():
        if reference["type"] == "retweeted":
            original = includes.get(("tweets", reference["id"]), reference)
    # A retweet's own text is cut at 140 characters.
    if original and (whole := _own_text(original)):
        prefix = _RETWEET.match(text)
        text = prefix[0] + whole if prefix else whole
    return html.unescape(text)


def _own_text(tweet: Item) -> str:
    text: str = (
        tweet.get("note_tweet", {}).get("text")
        or tweet.get("extended_tweet", {}).get("full_text")
        or tweet.get("full_text")
        or tweet.get("text", "")
    )
    return text


def _time_in_id(tweet_id: str) -> int | None:
    """v2 leaves out `created_at` unless asked, but ids since 2010 begin with milliseconds."""
    if tweet_id.isdecimal() and 15 <= len(tweet_id) <= 20:
        return (int(tweet_id) >> 22) + 1_288_834_974_657
    return None
