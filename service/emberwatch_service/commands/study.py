"""Commands on a whole archive: `study` and `compare-models`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from emberwatch_models.errors import UserError
from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream import periods
from emberwatch_stream import study as studies
from emberwatch_stream.readers.options import DEFAULTS, ReadOptions, find_zone
from emberwatch_stream.study import Files, Plan, Stored, record
from emberwatch_stream.study.plan import Progress
from emberwatch_stream.study.result import prepare_folder

_COMPARED = (
    *("model", "topics", "ethnic", "international", "covered", "perplexity"),
    *("umass", "pmi", "tfidf", "stability", "cpu_seconds", "note"),
)


def study(flags: Namespace, settings: Settings) -> None:
    earlier = record.load(flags.repeat) if flags.repeat else None
    plan = _plan(flags, earlier.settings if earlier else Plan())
    source = _source(flags, settings, earlier.files if earlier else None)
    if earlier and not (earlier.files or flags.files or flags.db):
        output.note("That study read a database: give --db unless it is the one in your settings.")
    prepare_folder(flags.out)
    with _steps() as progress:
        result = studies.study(source, plan, judge=settings.judge(), progress=progress)
        report = result.write(flags.out)
    output.summary(result.summary() | {"report": record.printable(str(report))}, flags.json)
    if earlier and (changed := earlier.differences(result)):
        output.note(f"Not as in the earlier study, so results may differ: {', '.join(changed)}.")
    if result.archive.rejects:
        output.note(f"{report.with_name('rejected.csv')} lists the records that were set aside.")
    if not result.fit:
        output.note("The posts are too few for topics, so the report has none.")
    if not result.groups:
        output.note("No post names a group.")
    if not len(result.archive.timeline) and len(result.archive.times):
        output.note("No post has a date, so the report shows nothing over time.")


def compare(flags: Namespace, settings: Settings) -> None:
    models = list(dict.fromkeys(flags.models or ()))
    source, plan = _source(flags, settings, None), _plan(flags, Plan())
    with _steps() as progress:
        judge = settings.judge()
        rows = studies.compare(
            source, models, plan, runs=flags.runs, judge=judge, progress=progress
        )
        if flags.json:
            # Some models take long, and an interrupted run keeps what it has measured.
            return output.json_lines(rows)
        found = list(rows)
    return output.table(found, _COMPARED, False)


def _plan(flags: Namespace, plan: Plan) -> Plan:
    """The flags that were given, laid over `plan`."""
    given: dict[str, Any] = {field.name: getattr(flags, field.name, None) for field in fields(Plan)}
    given = {name: value for name, value in given.items() if value not in (None, "")}
    zone = find_zone(given.get("timezone", plan.timezone))
    for bound in given.keys() & {"since", "until"}:
        given[bound] = periods.moment(getattr(flags, bound), zone)
    if flags.seed_words:
        given["seed_words"] = tuple(flags.seed_words)
    return replace(plan, **given)


def _source(flags: Namespace, settings: Settings, earlier: Files | None) -> Files | Stored:
    if flags.files and flags.db:
        raise UserError("give either files or --db, not both")
    options = ReadOptions.from_flags(flags)
    if earlier and not flags.db:
        options = _laid_over(earlier.options, options)
        return Files(tuple(flags.files) or earlier.paths, options, earlier.regions)
    if flags.files:
        return Files(tuple(flags.files), options, settings.regions)
    return Stored(settings.db)


def _laid_over(earlier: ReadOptions, given: ReadOptions) -> ReadOptions:
    """A flag replaces only its own option, and `--column` only its own field."""
    changed = {name: v for name, v in vars(given).items() if v != getattr(DEFAULTS, name)}
    changed["columns"] = earlier.columns + given.columns
    return replace(earlier, **changed)


@contextmanager
def _steps() -> Iterator[Progress]:
    """One bar, which starts again for each step."""
    with output.progress("", 100, "%") as bar:
        bar.bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
        bar.miniters = 0

        def tell(step: str, share: float) -> None:
            bar.set_description_str(step, refresh=False)
            bar.n = bar.last_print_n = round(100 * share)
            bar.update(0)

        yield tell
