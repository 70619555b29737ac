"""VK: wall posts, comments, and the events of the Streaming and Callback APIs."""

import re
from collections.abc import Iterator

from emberwatch_stream.posts import Record, Skipped
from emberwatch_stream.readers.fields import make_deletion, make_post, name
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import TimeReader

_MARKUP = re.compile(r"\[(?:(?:id|club|public|event)\d|https?://|#alias\|)[^\[\]|]*\|([^\[\]]*)\]")
_CALLBACK_POSTS = ("wall_post_new", "wall_repost", "wall_reply_new", "wall_reply_restore")


def recognises(item: Item) -> bool:
    if "date" in item and "id" in item:
        return "owner_id" in item or ("from_id" in item and "parents_stack" in item)
    return (
        ("event_type" in item and isinstance(item.get("event_id"), dict))
        or ("code" in item and ("event" in item or "service_message" in item))
        or ("group_id" in item and "type" in item and "object" in item)
    )


def read(item: Item, times: TimeReader) -> Iterator[Record]:
    if "date" in item:
        yield _wall_item(item, times)
        for reply in (item.get("thread") or {}).get("items", ()):
            yield _wall_item(reply, times)
    elif "event_type" in item or "event" in item:
        yield _stream_event(item.get("event", item), times)
    elif item.get("type") in _CALLBACK_POSTS:
        yield _wall_item(item["object"], times)
    elif item.get("type") == "wall_reply_edit":
        # The event does not say when: a second later is enough to replace the first text.
        yield _wall_item({"edited": item["object"]["date"] + 1} | item["object"], times)
    elif item.get("type") == "wall_reply_delete":
        yield _wall_item(item["object"] | {"deleted": True}, times)
    else:
        yield Skipped()


def _wall_item(item: Item, times: TimeReader) -> Record:
    owner = name(item.get("post_owner_id") or item.get("owner_id"))
    parent = item.get("post_id") if item.get("post_type", "reply") == "reply" else None
    scope = "vk-comment" if parent or "parents_stack" in item else "vk"
    post_id = f"{owner or name(item['from_id'])}_{name(item['id'])}"
    if item.get("deleted") or item.get("is_deleted"):
        return make_deletion(scope, post_id)
    originals = (original.get("text") for original in item.get("copy_history") or ())
    text = _plain(item.get("text"), *originals)
    if not text:
        return Skipped()
    page = f"{owner}_{name(parent)}?reply={name(item['id'])}" if parent else post_id
    return make_post(
        scope,
        post_id,
        text,
        times.post_time(item["date"]),
        source=_source(owner),
        author=item.get("signer_id") or item.get("from_id"),
        url=f"https://vk.com/wall{page}" if owner else "",
        edited=times.edit_time(item.get("edited")),
    )


def _stream_event(event: Item, times: TimeReader) -> Record:
    ids = {kind: name(number) for kind, number in event["event_id"].items()}
    if event["event_type"] == "topic_post":
        owner = ids["topic_owner_id"]
        scope, post_id = "vk-topic", f"{owner}_{ids['topic_id']}_{ids['topic_post_id']}"
    elif event["event_type"] == "comment":
        owner = ids["post_owner_id"]
        scope, post_id = "vk-comment", f"{owner}_{ids['comment_id']}"
    else:
        owner = ids["post_owner_id"]
        scope, post_id = "vk", f"{owner}_{ids['post_id']}"
    action = event.get("action", "new")
    if action == "delete":
        return make_deletion(scope, post_id)
    text = _plain(event.get("text"), event.get("shared_post_text"))
    if not text:
        return Skipped()
    time = times.post_time(event.get("creation_time") or event.get("action_time"))
    return make_post(
        scope,
        post_id,
        text,
        time,
        source=_source(owner),
        author=event.get("signer_id") or (event.get("author") or {}).get("id"),
        url=event.get("event_url"),
        edited=0 if action == "new" else times.edit_time(event.get("action_time")) or time + 1,
    )


def _plain(*parts: str | None) -> str:
    text = "\n\n".join(filter(None, parts)).replace("<br>", "\n")
    return _MARKUP.sub(r"\1", text)


def _source(owner: str) -> str:
    # Communities have negative ids. A person's wall, as a source, would be an author's profile.
    return f"vk.com/club{owner[1:]}" if owner.startswith("-") else "vk.com"
