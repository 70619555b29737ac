"""Build, retrain or evaluate the classifier. See docs/own-model.md."""

import argparse
import logging
import sys
from pathlib import Path

from emberwatch_models.classifier import Classifier
from emberwatch_models.errors import UserError
from emberwatch_models.lexicon import Lexicon
from training import own


def main(arguments: list[str] | None = None) -> None:
    flags = _parser().parse_args(arguments)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    try:
        lexicon = Lexicon.load(flags.dictionary)
        if flags.command == "build":
            from training.build import build  # the others run without torch

            build(flags.data, lexicon, flags.out, flags.work, flags.minutes)
        elif flags.command == "retrain":
            taught = own.retrain(own.read_labels(flags.labels, lexicon), lexicon, flags.out)
            print(f"Passages learned from: {taught}. Use the model with --classifier {flags.out}")
        else:
            labelled = own.read_labels(flags.labels, lexicon)
            print(own.evaluate(labelled, lexicon, Classifier.load(flags.classifier)))
    except UserError as error:
        sys.exit(f"error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    build = commands.add_parser("build", help="train the whole model from the public data")
    build.add_argument("data", type=Path, help="the folder of data sets")
    build.add_argument("--work", type=Path, required=True, help="for checkpoints; a rerun resumes")
    build.add_argument("--minutes", type=float, default=45, help="of fine-tuning (default 45)")
    retrain = commands.add_parser("retrain", help="adapt the shipped model to your labels")
    evaluate = commands.add_parser("evaluate", help="score a model on your labels")
    evaluate.add_argument("--classifier", type=Path, help="a model's folder (default: shipped)")
    for command in (retrain, evaluate):
        command.add_argument("labels", type=Path, help="a JSON Lines file")
    for command in (build, retrain):
        command.add_argument("--out", type=Path, required=True, help="a new folder for the model")
    for command in (build, retrain, evaluate):
        command.add_argument("--dictionary", type=Path, action="append", default=[])
    return parser


if __name__ == "__main__":
    main()
