"""The JSON that each kind of receiver takes."""

from typing import Any

from emberwatch_service.notify import markup
from emberwatch_service.notify.notice import QUOTES, Notice, excerpt
from emberwatch_service.notify.routes import Route
from emberwatch_stream.alerts import Alert
from emberwatch_stream.periods import iso

VERSION = 1
REFRESH = 60.0
"""Seconds between repeats of a firing alert to Alertmanager."""
_LAPSE = 10 * REFRESH
# Named one by one, so that a new field of alerts changes the payload only on purpose.
_FIELDS = (
    *("id", "kind", "group", "groups", "topic", "severity", "status"),
    *("started_at", "fired_at", "resolved_at", "observed", "expected", "history"),
    *("regions", "sources", "voices", "authors", "calls_to_violence"),
)


def body(route: Route, notice: Notice, now: float) -> Any:
    match route.kind:
        case "generic":
            return _generic(notice)
        case "alertmanager":
            return _alertmanager(notice, now)
        case "slack":
            sections = [
                {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
                for text in notice.paragraphs(markup.SLACK)
            ]
            return {
                "text": markup.SLACK.text(notice.title),
                "blocks": sections,
                "unfurl_links": False,
                "unfurl_media": False,
            }
        case "mattermost":
            # A post that has an attachment gets no link preview.
            head, *rest = notice.paragraphs(markup.MATTERMOST)
            fallback = markup.MATTERMOST.text(notice.title)
            return {
                "text": head,
                "attachments": [{"fallback": fallback, "text": "\n\n".join(rest)}],
            }
        case "discord":
            return {
                "content": "\n\n".join(notice.paragraphs(markup.DISCORD)),
                "allowed_mentions": {"parse": []},
                "flags": 4,  # SUPPRESS_EMBEDS: no link previews.
            }
        case "telegram":
            return {
                "chat_id": route.chat_id,
                "text": "\n\n".join(notice.paragraphs(markup.TELEGRAM)),
                "parse_mode": "HTML",
                "link_preview_options": {"is_disabled": True},
            }


def _generic(notice: Notice) -> dict[str, Any]:
    message, alert = notice.message, notice.message.alert
    evidence = [
        {
            "id": post.id,
            "time": iso(post.time),
            "source": post.source,
            "url": post.url,
            "text": None if notice.links_only else excerpt(post, 1000),
        }
        for post in notice.quotes[:QUOTES]
    ]
    listed = alert.as_dict()
    return {
        "version": VERSION,
        "type": "test" if notice.test else f"alert.{message.event}",
        "timestamp": iso(message.created_at),
        **{field: listed[field] for field in _FIELDS},
        "title": notice.title,
        "words": notice.words,
        "evidence": evidence,
        "url": notice.link,
    }


def _alertmanager(notice: Notice, now: float) -> list[dict[str, Any]]:
    message = notice.message
    annotations = {
        "summary": markup.ANNOTATION.text(notice.title),
        "description": "\n\n".join(notice.paragraphs(markup.ANNOTATION)),
    }

    def entry(alert: Alert, ends_at: float) -> dict[str, Any]:
        labels = {
            "alertname": "EmberwatchTest" if notice.test else f"Emberwatch{alert.kind.title()}",
            "alert_id": alert.id,
            "kind": alert.kind,
            "severity": alert.severity,
        }
        return {
            "labels": labels | ({"group": alert.group_id} if alert.group_id else {}),
            "annotations": annotations,
            "startsAt": iso(min(alert.fired_at, now)),
            "endsAt": iso(ends_at),
            "generatorURL": notice.link,
        }

    # Labels are an alert's identity there, so a new severity must end the old one.
    entries = [entry(message.previous, now)] if message.previous else []
    if message.event == "resolved":
        return entries
    current = entry(message.alert, now + _LAPSE)
    return [*(old for old in entries if old["labels"] != current["labels"]), current]
