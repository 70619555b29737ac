"""Commands about routes: `test-webhook` and `webhook-secret`."""

from argparse import Namespace
from contextlib import closing

from emberwatch_models.errors import UserError
from emberwatch_service.commands import output
from emberwatch_service.notify.routes import Route
from emberwatch_service.notify.signing import signing_secret
from emberwatch_service.notify.trial import send_test
from emberwatch_service.settings import Settings
from emberwatch_stream.store.database import Database


def test(flags: Namespace, settings: Settings) -> None:
    routes = {route.name: route for route in _routes(settings)}
    if unknown := set(flags.names) - routes.keys():
        raise UserError(f"no route is named {unknown.pop()!r}; there are: {', '.join(routes)}")
    console_url = settings.console_url or f"http://{settings.host}:{settings.port}"
    rows = []
    with closing(Database.open(settings.db)) as database:
        for name in flags.names or routes:
            try:
                send_test(routes[name], database, console_url.rstrip("/"))
                rows.append({"route": name, "delivered": True})
            except UserError as error:
                rows.append({"route": name, "delivered": False, "error": str(error)})
    output.table(rows, ("route", "delivered", "error"), flags.json)
    if not all(row["delivered"] for row in rows):
        raise UserError("not every route took the test message")


def secret(flags: Namespace, settings: Settings) -> None:
    signed = [route for route in _routes(settings) if route.kind == "generic"]
    with closing(Database.open(settings.db)) as database:
        rows = [{"route": r.name, "secret": signing_secret(r, database)} for r in signed]
    output.table(rows, ("route", "secret"), flags.json, "Only generic webhooks are signed.")


def _routes(settings: Settings) -> list[Route]:
    if routes := settings.all_routes():
        return routes
    raise UserError("there is no route: give --webhook URL, or [[routes]] in the settings")
