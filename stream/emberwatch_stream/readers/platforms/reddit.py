"""Reddit submissions and comments, as in the monthly dumps."""

import html
from collections.abc import Iterator

from emberwatch_stream.posts import Record, Skipped
from emberwatch_stream.readers.fields import make_deletion, make_post
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import TimeReader

_GONE = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")


def recognises(item: Item) -> bool:
    return "created_utc" in item and "id" in item and ("body" in item or "title" in item)


def read(item: Item, times: TimeReader) -> Iterator[Record]:
    # Comments and submissions are numbered apart, so Reddit's own prefix is part of the id.
    if "body" in item:
        post_id, parts = f"t1_{item['id']}", [item["body"]]
    else:
        post_id, parts = f"t3_{item['id']}", [item["title"], item.get("selftext")]
    if parts[0] in _GONE:
        yield make_deletion("reddit", post_id)
        return
    text = "\n\n".join(part for part in parts if part and part not in _GONE)
    if not text:
        yield Skipped()
        return
    subreddit, author = item.get("subreddit"), item.get("author")
    yield make_post(
        "reddit",
        post_id,
        html.unescape(text),
        times.post_time(item["created_utc"]),
        # A profile page is a subreddit named after its owner.
        source=f"r/{subreddit}" if subreddit and subreddit[:2] != "u_" else "reddit.com",
        author="" if author in _GONE else author,
        url=_url(item),
        edited=times.edit_time(item.get("edited")),
    )


def _url(item: Item) -> str:
    if str(item.get("permalink")).startswith("/"):
        return f"https://www.reddit.com{item['permalink']}"
    if "body" not in item:
        return f"https://www.reddit.com/comments/{item['id']}"
    if thread := item.get("link_id"):
        return f"https://www.reddit.com/comments/{thread.removeprefix('t3_')}/_/{item['id']}"
    return ""
