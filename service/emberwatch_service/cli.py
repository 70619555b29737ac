"""The `emberwatch` command. A command's code is imported only when it runs."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from emberwatch_models.errors import UserError
from emberwatch_service.arguments import build_parser


def run(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    flags = build_parser().parse_args(argv)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("emberwatch_service", "emberwatch_stream"):
        logging.getLogger(package).setLevel(logging.INFO)
    # These log every retry, while `emberwatch_stream.kafka` names each cause once.
    for package in ("aiokafka", "kafka", "faust", "mode"):
        logging.getLogger(package).setLevel(logging.CRITICAL)
    module, _, function = flags.handler.partition(":")
    try:
        from emberwatch_service.settings import Settings

        settings = Settings.load(vars(flags))
        command = getattr(import_module(f"emberwatch_service.commands.{module}"), function)
        command(flags, settings)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("emberwatch: interrupted; run the command again to finish", file=sys.stderr)
        return 130
    except Exception as error:
        # SQLAlchemy keeps the driver's own message in `orig`.
        if hasattr(error, "orig"):
            error = UserError(f"the database failed: {error.orig}")
        if isinstance(error, OSError) and error.filename:
            error = UserError(f"{error.filename}: {error.strerror}")
        if not isinstance(error, UserError | OSError):
            raise
        print(f"emberwatch: {error}", file=sys.stderr)
        return 1
    return 0


def main() -> None:
    # NumPy's BLAS would start a spinning thread for each of the host's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default the collector runs hundreds of times during the imports, and finds nothing.
    gc.set_threshold(100_000)
    status = run()
    # Nor need it walk the libraries' objects on the way out.
    gc.freeze()
    sys.exit(status)
