"""Commands for those who look after moderators: `tokens` and `corrections`."""

import time
from argparse import Namespace
from contextlib import closing
from typing import Any

from emberwatch_models.errors import UserError
from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream.periods import iso
from emberwatch_stream.store import actions
from emberwatch_stream.store import corrections as stored_corrections
from emberwatch_stream.store import tokens as stored_tokens
from emberwatch_stream.store.database import Database


def tokens(flags: Namespace, settings: Settings) -> None:
    if flags.act and flags.add is None:
        raise UserError("--act goes with --add NAME")
    now, made = time.time(), None
    # A token made in a new database, by a slip in --db, would leave the real one open.
    database = Database.open(settings.db, create=False)
    with closing(database), database.write() as connection:
        if flags.revoke is not None:
            stored_tokens.revoke(connection, flags.revoke)
            actions.record(connection, now, actions.LOCAL, "revoke", f"token:{flags.revoke}")
        if flags.add is not None:
            made = stored_tokens.add(connection, flags.add, flags.act, now)
            target = f"token:{flags.add}"
            actions.record(connection, now, actions.LOCAL, "add", target, can_act=flags.act)
        stored = stored_tokens.every(connection)
    if made:
        if flags.json:
            output.json_lines([{"name": flags.add, "can_act": flags.act, "token": made}])
        else:
            print(made)
        return output.note("Keep this token now: it cannot be shown again.")
    rows = [{"name": t.name, "can_act": t.can_act, "made_at": iso(t.made_at)} for t in stored]
    empty = "No named tokens."
    if not settings.token:
        empty += " Without EMBERWATCH_TOKEN, the API is open to everyone on this machine."
    return output.table(rows, ("name", "can_act", "made_at"), flags.json, empty)


def corrections(flags: Namespace, settings: Settings) -> None:
    """Training data is JSON Lines, with or without `--json`: a line for each post."""
    with closing(Database.open(settings.db, create=False)) as database, database.read() as reader:
        rows = stored_corrections.readable(reader)
    lines: dict[int, dict[str, Any]] = {}
    for row in reversed(rows):
        line = lines.setdefault(row.post, {"text": row.text, "lang": row.lang, "groups": []})
        if row.conflict is not None:
            line["conflict"] = row.conflict
        said = {"attitude": row.attitude, "violence": row.violence}
        if said := {name: value for name, value in said.items() if value is not None}:
            line["groups"].append({"group": row.group_id, **said})
    output.json_lines(lines.values())
    if not lines:
        output.note("No corrections of posts whose text is still kept.")
