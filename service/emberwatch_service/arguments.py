"""The commands and their flags. Nothing slow is imported here, so that `--help` is quick."""

from argparse import ArgumentParser, ArgumentTypeError
from importlib.metadata import version
from typing import Any

from emberwatch_models.studies.registry import MODELS
from emberwatch_stream.readers import add_read_flags


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="emberwatch",
        description="Early warning of inter-ethnic conflict in social media.",
        epilog="`emberwatch COMMAND --help` lists a command's flags.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('emberwatch')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, *shared: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(handler=handler)
        for flag in (*shared, "--json", "--config"):
            sub.add_argument(flag, **_SHARED[flag])
        return sub

    models = ("--dictionary", "--classifier")
    sub = command(
        "demo", "serve:demo", "replay made-up posts with a flare-up, and serve the console"
    )
    sub.add_argument("--port", **_SHARED["--port"])
    sub.add_argument("--db", dest="keep", metavar="DB", help="a new database to keep the demo in")
    sub.add_argument("--no-serve", action="store_true", help="stop once the alert is printed")

    analysis = ("--db", "--false-alerts", *models)
    live = ("--kafka", "--topic", "--port", "--webhook")
    sub = command("run", "serve:run", "run the service", *live, *analysis)
    sub.add_argument("--host", help="the address to listen on (127.0.0.1); others need a token")
    sub.add_argument("--role", choices=("all", "worker", "analyst"), help="what to do (all)")
    sub.add_argument("--until-caught-up", action="store_true", help="stop once all is analysed")
    sub.add_argument(
        "--kafka-accept-loss",
        action="store_const",
        const=True,
        help="go on from the oldest record when unread ones have expired",
    )

    sub = command("publish", "load:publish", "send files to Kafka", "files", "--kafka", "--topic")
    add_read_flags(sub)
    sub = command("ingest", "load:ingest", "load files and analyse them", "files", *analysis)
    add_read_flags(sub)
    summary = "rescore what is stored, and rebuild topics, baselines and history"
    command("reanalyse", "load:reanalyse", summary, *analysis)

    command("status", "look:status", "show the totals, and how far analysis has come", "--db")
    sub = command(
        "trends", "look:trends", "show counts by group and period", "--db", "--dictionary"
    )
    sub.add_argument("--group", action="append", help="an id or a name; may be repeated (all)")
    sub.add_argument("--every", default="1d", help="5m, 1h, 1d, 1w, 1mo, 1y and the like (1d)")
    sub.add_argument("--timezone", default="UTC", help="in which days begin (UTC)")
    for facet in ("region", "source", "lang"):
        sub.add_argument(f"--{facet}", help=f"only posts with this {facet}")
    for bound in ("since", "until"):
        sub.add_argument(f"--{bound}", metavar="TIME", help="an ISO 8601 date or time")
    command("alerts", "look:alerts", "list the alerts", "--db")
    command("rejects", "look:rejects", "list the records that could not be read", "--db")

    summary = "list the groups, or say which one each word names"
    command("groups", "tools:groups", summary, "--dictionary").add_argument("words", nargs="*")
    add_read_flags(command("score", "tools:score", "judge posts, storing nothing", "file", *models))
    sub = command("topics", "tools:topics", "run the topic tracker on a file's posts", "file")
    sub.add_argument("--model", default="default", choices=("default", "olda", "obtm", "btot"))
    sub.add_argument("--topics", type=_positive, metavar="K", help="the number of topics (found)")
    sub.add_argument("--slices", type=_positive, default=1, metavar="N", help="of equal count (1)")
    sub.add_argument("--seed", type=int, default=0, metavar="S")
    add_read_flags(sub)
    summary = "run the detector on a CSV of time,series,count[,total]"
    sub = command("spikes", "tools:spikes", summary, "file", "--false-alerts")
    sub.add_argument("--every", help="the width of a bucket, such as 5m (read from the file)")
    add_read_flags(sub, posts=False)

    summary = "write a report on an archive: files, or a period of the database"
    sub = command("study", "study:study", summary, "--db", *models)
    sub.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    choices: dict[str, Any] = {"choices": MODELS, "metavar": "M"}
    sub.add_argument("--model", **choices, help=f"one of {', '.join(MODELS)} (artm)")
    sub.add_argument("--language", choices=("en", "ru"), help="of the report (en)")
    sub.add_argument("--repeat", metavar="FILE", help="take the settings from a study.json")
    _add_study_flags(sub)
    summary = "measure the topic models of a study side by side"
    sub = command("compare-models", "study:compare", summary, "--db", *models)
    sub.add_argument("--model", dest="models", action="append", **choices, help="repeatable (all)")
    sub.add_argument("--runs", type=_positive, default=2, metavar="N", help="seeds to try (2)")
    _add_study_flags(sub)

    summary = "send a test message to each route, or to those named"
    sub = command("test-webhook", "webhooks:test", summary, "--db", "--webhook")
    sub.add_argument("names", nargs="*", metavar="ROUTE")
    summary = "show the secret that signs each generic webhook"
    command("webhook-secret", "webhooks:secret", summary, "--db", "--webhook")
    sub = command("tokens", "moderation:tokens", "list, add or revoke named API tokens", "--db")
    sub.add_argument("--add", metavar="NAME", help="make a token, which is shown only once")
    sub.add_argument("--act", action="store_true", help="let the new token act as well as read")
    sub.add_argument("--revoke", metavar="NAME")
    summary = "export moderators' corrections as training data"
    command("corrections", "moderation:corrections", summary, "--db")
    return parser


def _add_study_flags(sub: ArgumentParser) -> None:
    sub.add_argument("files", nargs="*", metavar="FILE", help="without any, the database is read")
    sub.add_argument("--topics", type=_positive, metavar="K", help="(suited to the archive)")
    sub.add_argument("--seed", type=int, metavar="S", help="(0)")
    sub.add_argument(
        "--two-stage",
        action="store_const",
        const=True,
        help="model again the posts that touch the ethnic topics",
    )
    sub.add_argument(
        "--seed-word",
        dest="seed_words",
        action="append",
        metavar="WORD",
        help="lean toward this word; repeatable (the names of peoples)",
    )
    sub.add_argument("--every", help="the period, such as 1d, 1w or 1mo (suited to the archive)")
    for bound in ("since", "until"):
        sub.add_argument(f"--{bound}", metavar="TIME", help="an ISO 8601 date or time")
    add_read_flags(sub)


def _positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise ArgumentTypeError(f"{value!r} is not a whole number above zero")
    return int(value)


_SHARED: dict[str, dict[str, Any]] = {
    "file": {"metavar": "FILE", "help": "a file, or - for standard input"},
    "files": {"nargs": "+", "metavar": "FILE", "help": "files, or - for standard input"},
    "--json": {"action": "store_true", "help": "print one JSON object a line"},
    "--config": {"metavar": "FILE", "help": "settings in TOML (emberwatch.toml, if there is one)"},
    "--db": {"help": "a file path or an SQLAlchemy URL (emberwatch.db)"},
    "--kafka": {"metavar": "HOST:PORT", "help": "brokers, separated by commas"},
    "--topic": {"help": "the Kafka topic (posts)"},
    "--port": {"type": int, "help": "of the console and the API (8700)"},
    "--webhook": {"metavar": "URL", "help": "where to send alerts"},
    "--false-alerts": {"type": float, "metavar": "N", "help": "accepted in a week (1)"},
    "--dictionary": {"action": "append", "metavar": "FILE", "help": "words of your own"},
    "--classifier": {"metavar": "DIR", "help": "a model of your own"},
}
