"""A study from start to end, and the comparison of models."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike, fspath
from typing import Any

from emberwatch_models.errors import UserError
from emberwatch_models.studies import comparison, registry
from emberwatch_models.studies.model import FEWEST_DOCUMENTS, Options
from emberwatch_stream.judge import Judge, load_judge
from emberwatch_stream.study import groups, sources, topics
from emberwatch_stream.study.archive import Archive
from emberwatch_stream.study.plan import Files, Plan, Progress, Stored
from emberwatch_stream.study.result import Study

Source = Files | Stored | str | PathLike[str] | Sequence[str | PathLike[str]]


def _quietly(step: str, share: float) -> None:
    pass


def study(
    source: Source,
    plan: Plan | None = None,
    *,
    judge: Judge | None = None,
    progress: Progress = _quietly,
) -> Study:
    """Read and judge the posts, and fit a topic model unless they are too few for one."""
    source, plan, judge = _settled(source), plan or Plan(), judge or load_judge()
    archive = _read(source, plan, judge, progress)
    corpus, fit = archive.corpus, None
    worded = len(corpus.worded)
    if worded >= FEWEST_DOCUMENTS and len(corpus.words) > 1:
        if plan.seed_words and not corpus.chosen_seeds:
            raise UserError("none of the seed words is in two posts of this archive: give others")
        if (plan.topics or 0) > worded:
            raise UserError(f"{worded} different posts cannot fill {plan.topics} topics: ask fewer")
        fit = plan.fitter()(corpus, Options(plan.topics, plan.seed, partial(progress, "fitting")))
    progress("describing", 0)
    named = groups.portraits(archive)
    progress("describing", 0.2)
    found = topics.portraits(archive, fit) if fit else []
    return Study(source, plan, judge, archive, fit, named, found)


def compare(
    source: Source,
    models: Sequence[str] = (),
    plan: Plan | None = None,
    *,
    runs: int = 2,
    judge: Judge | None = None,
    progress: Progress = _quietly,
) -> Iterator[dict[str, Any]]:
    """A row for each model, or for all. One that cannot run here has only a `note` of why."""
    plan = plan or Plan()
    for name in models:
        registry.load(name)
    archive = _read(_settled(source), plan, judge or load_judge(), progress)
    seen, unseen = comparison.split(archive.corpus, plan.seed)
    del archive
    for name in models or registry.MODELS:
        options = Options(plan.topics, plan.seed, partial(progress, name))
        try:
            model = replace(plan, model=name).fitter()
            yield {"model": name} | asdict(comparison.score(model, seen, unseen, options, runs))
        except UserError as reason:
            yield {"model": name, "note": str(reason)}


def _settled(source: Source) -> Files | Stored:
    if isinstance(source, Files | Stored):
        return source
    paths = [source] if isinstance(source, str | PathLike) else source
    return Files(tuple(fspath(path) for path in paths))


def _read(source: Files | Stored, plan: Plan, judge: Judge, progress: Progress) -> Archive:
    spool = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        if isinstance(source, Files):
            archive = sources.read_files(source, plan, judge, spool, progress)
        else:
            archive = sources.read_database(source, plan, judge, spool, progress)
        if not archive.total:
            raise UserError(f"there are no posts to study{_why_none(archive, plan)}")
    except BaseException:
        spool.close()
        raise
    weakref.finalize(archive, spool.close)
    return archive


def _why_none(archive: Archive, plan: Plan) -> str:
    if archive.rejects:
        return f": {archive.rejects[0].place}: {archive.rejects[0].reason}"
    if outside := archive.tally.get("outside"):
        return f": all {outside} lie outside --since and --until, or have no date"
    return " between --since and --until" if plan.bounded else ""
