"""Commands that serve: `run` and `demo`."""

import signal
import time
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from emberwatch_service import memory
from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream.alerts import Alert
from emberwatch_stream.periods import iso


def run(flags: Namespace, settings: Settings) -> None:
    # A stop that comes while the models load is as clean as one that comes later.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    memory.share_one_heap()
    with suppress(KeyboardInterrupt):
        from emberwatch_service.service import Service, listen

        with listen(settings) as listener:
            pipeline = settings.pipeline()
            with closing(pipeline.database):
                Service(settings, pipeline, listener).run(flags.until_caught_up)


def demo(flags: Namespace, settings: Settings) -> None:
    from emberwatch_service.demo import replay

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="emberwatch-demo-") as folder, suppress(KeyboardInterrupt):
        # Made-up posts must reach none of the user's own databases, topics or webhooks.
        ours = {"db": flags.keep or str(Path(folder, "demo.db"))}
        ours |= {name: getattr(settings, name) for name in ("host", "port", "token")}
        settings = Settings.model_construct(None, **ours)
        pipeline = settings.pipeline()
        with closing(pipeline.database):
            output.note("Replaying three weeks of made-up posts. None is by a real person.")
            replay(pipeline, int(time.time()), lambda alert: _show(alert, flags.json))
            if not flags.no_serve:
                from emberwatch_service.service import Service, listen

                with listen(settings) as listener:
                    service = Service(settings, pipeline, listener, made_up=True)
                    output.note(f"The console is at {service.url} until you press Ctrl-C.")
                    service.run()


def _show(alert: Alert, as_json: bool) -> None:
    if as_json:
        return output.json_lines([alert.as_dict() | {"made_up": True}])
    case = alert.case
    lines = [
        f"ALERT (made-up data): {alert.kind} toward {alert.group_id}, severity {alert.severity}",
        f"  {alert.observed} posts where {alert.expected:.1f} were expected, "
        f"since {iso(alert.started_at)}",
        f"  about:   {output.plain(case.words)}",
        f"  regions: {output.plain(case.regions)}",
        f"  {case.authors} authors and {case.texts} different texts",
    ]
    return print(*lines, sep="\n", flush=True)
