"""Commands that put posts in: `ingest`, `publish` and `reanalyse`."""

from argparse import Namespace
from contextlib import closing

from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream import ingest as archive
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.periods import iso
from emberwatch_stream.readers import ReadOptions, read_chunks, read_file
from emberwatch_stream.store import ledger


def ingest(flags: Namespace, settings: Settings) -> None:
    options = ReadOptions.from_flags(flags, need_time=True)
    with output.reading(flags.files) as bar:
        pipeline = settings.pipeline()
        analyst = Analyst(pipeline.database, pipeline.judge.lexicon, settings.rules())
        chunks = (c for path in flags.files for c in read_chunks(path, options, bar.update))
        tally, rezoned = archive.load(pipeline, analyst, chunks)
    with closing(pipeline.database):
        analysed = _analyse(analyst, again=False)
        output.summary(tally.as_dict(), flags.json)
        if rezoned:
            output.note(
                f"{rezoned} of these posts were loaded before in another time zone, and keep "
                "those times. To correct them, load the files into a new database."
            )
        if flags.region and tally.duplicates:
            output.note("Posts that were loaded before keep the region that they had.")
        if tally.rejected:
            output.note(f"`emberwatch rejects` lists the {tally.rejected} that were set aside.")
        with pipeline.database.read() as connection:
            if not analysed and ledger.read(connection).late:
                output.note(
                    "Trends show these posts now. The running service has passed their time, so "
                    "run `emberwatch reanalyse` to find their topics and alerts."
                )


def reanalyse(flags: Namespace, settings: Settings) -> None:
    pipeline = settings.pipeline(create=False)
    with closing(pipeline.database):
        with output.progress("rescoring") as bar:
            rescored = archive.rescore(pipeline, bar.update)
        _analyse(Analyst(pipeline.database, pipeline.judge.lexicon, settings.rules()), again=True)
    output.summary({"rescored": rescored}, flags.json)


def publish(flags: Namespace, settings: Settings) -> None:
    from emberwatch_stream.kafka import publish as producer

    kafka, options = settings.kafka_options(), ReadOptions.from_flags(flags, need_time=True)
    with output.reading(flags.files) as bar:
        batches = (b for path in flags.files for b in read_file(path, options, bar.update))
        result = producer.publish(batches, kafka)
    for record in result.rejects:
        output.note(f"not sent: {record.place}: {record.reason}")
    counts = {"read": result.sent + result.rejected, "sent": result.sent}
    output.summary(counts | {"rejected": result.rejected, "skipped": result.skipped}, flags.json)


def _analyse(analyst: Analyst, again: bool) -> bool:
    with output.progress("analysing", unit="steps") as bar:

        def reached(time: int) -> None:
            bar.set_postfix_str(iso(time)[:10], refresh=False)
            bar.update()

        return archive.analyse(analyst, reached, again=again)
