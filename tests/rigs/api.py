"""The API over a `World`, called in process."""

from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import select

from emberwatch_service.api.app import create_app
from emberwatch_service.api.context import Context
from emberwatch_stream.store import schema
from tests.rigs.world import DAY, HOUR, START, burst, everyday

FLARE_UP = START + 5 * DAY + 12 * HOUR
END = START + 6 * DAY


class Client(TestClient):
    """Paths are under /api/v1 unless they begin with a slash."""

    def __init__(self, world, **context):
        defaults = {"token": None, "loopback": True, "problems": list, "metrics": lambda: b"up 1\n"}
        self.world = world
        self.context = Context(world.pipeline, clock=lambda: world.now, **defaults | context)
        super().__init__(create_app(self.context), base_url="http://127.0.0.1:8700")

    def request(self, method, url, **options):
        return super().request(method, url if url[0] == "/" else f"/api/v1/{url}", **options)

    def ok(self, method, path, body=None, **parameters):
        response = self.request(method, path, json=body, params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def read(self, path, **parameters):
        return self.ok("GET", path, **parameters)

    def pages(self, path, **parameters):
        pages = [self.read(path, **parameters)]
        while pages[-1]["next"]:
            pages.append(self.read(path, **parameters, cursor=pages[-1]["next"]))
        return pages

    def items(self, path, **parameters):
        return [item for page in self.pages(path, **parameters) for item in page["items"]]


def holding(database, text):
    """The tables, or for SQLite the files too, whose bytes hold this text."""
    found = []
    with database.read() as connection:
        for table in schema.metadata.tables.values():
            cells = [cell for row in connection.execute(select(table)) for cell in row]
            if any(text.encode() in c if isinstance(c, bytes) else text in str(c) for c in cells):
                found.append(table.name)
    if database.is_sqlite:
        files = Path(database.name).parent.glob("emberwatch.db*")
        found += [file.name for file in files if text.encode() in file.read_bytes()]
    return set(found)


def flare_up(world, *extra, until=END):
    """Six calm days, on the last of which Tajiks are attacked in Moscow, analysed as it happens."""
    calm = everyday(START, END, source="city", region="kazan")
    angry = burst("[hostile] Таджики опять", FLARE_UP, source="market", region="moscow")
    posts = sorted([*calm, *angry, *extra], key=lambda post: post.time)
    for start, end in ((START, FLARE_UP + HOUR), (FLARE_UP + HOUR, until)):
        world.live([post for post in posts if start <= post.time < end], end)
