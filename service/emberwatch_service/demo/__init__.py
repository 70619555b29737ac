"""Three weeks of made-up posts that end in a flare-up, replayed through the real pipeline."""

from collections.abc import Callable

from emberwatch_models.errors import UserError
from emberwatch_service.demo.sample import made_up_posts
from emberwatch_stream.alerts import Alert
from emberwatch_stream.analysis.rules import Rules
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import alerts, ledger


def replay(pipeline: Pipeline, now: int, found: Callable[[Alert], object] = lambda _: None) -> None:
    """Fill an empty database with posts that end at `now`, and hand over each alert."""
    database, end = pipeline.database, now // 60 * 60
    batch = pipeline.prepare(made_up_posts(end))
    with database.write() as connection:
        if ledger.read(connection).batch:
            raise UserError(f"{database.name} already holds posts: give the demo a new database")
        pipeline.store(connection, batch, archive=True)
        ledger.keep_quiet(connection, end)

    analyst = Analyst(database, pipeline.judge.lexicon, Rules())
    with analyst.leased():
        while analyst.watch_spikes(end):
            pass
        with database.read() as connection:
            for alert in reversed(alerts.find(connection)):
                found(alert)
        analyst.catch_up(end)
