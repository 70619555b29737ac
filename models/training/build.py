"""Builds the shipped model from the public data, step by step. A rerun resumes where it stopped."""

import logging
import random
import shutil
from pathlib import Path

from scipy.special import logit

from emberwatch_models.classifier.encoder import Encoder, tokens
from emberwatch_models.classifier.linear import Linear
from emberwatch_models.classifier.manifest import FORMAT, Trained
from emberwatch_models.classifier.passages import clean, cut
from emberwatch_models.classifier.runtime import open_tokenizer
from emberwatch_models.classifier.verdicts import GROUP_LABELS, POST_LABELS
from emberwatch_models.lexicon import Lexicon
from training.calibration import fit_blends
from training.corpus import LANGUAGES, SOURCES, Corpus
from training.examples import Example, read_lines
from training.folders import make_empty, seal
from training.graphs import write_encoder, write_linear
from training.network import Network
from training.pretrained import load_pretrained
from training.regression import choose_vocabulary, design, fit_linear, targets_and_weights
from training.shrink import shrink
from training.tuning import fine_tune

log = logging.getLogger(__name__)

_WORD_SOURCES = [source for source in SOURCES if source not in ("tweets", "telegram", "crisis")]
_DISTILLED = {"ethnohate": 3000, "forum": 3000, "dynahate": 4000, "cold": 3500}

_NGRAMS = 200_000
_PENALTY = 0.3
_DRAWN = 5000  # phrases in each language, for the linear stage
_WEIGHTS = {"phrases": 0.3, "dynahate": 0.4, "toxigen": 0.5, "recast": 0.3}
# A bag of n-grams cannot tell quoting from saying. These would only teach it that harsh words mean
# nothing, and it must notice those to call the encoder.
_TOO_SUBTLE = {f"phrases.{name}" for name in ("countered", "reported", "slur quoted", "endorsed")}
_CALM = {"hostile": 0.15, "positive": 0.25, "conflict": 0.55}
_SHIPPED_LABELS = [name for name in GROUP_LABELS + POST_LABELS if name != "superior"]  # too rare


def build(data: Path, lexicon: Lexicon, out: Path, work: Path, minutes: float) -> None:
    make_empty(out)
    work.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(data, lexicon)
    if not (work / "small.safetensors").exists():
        log.info("shrinking the pretrained encoder")
        _shrink(data, lexicon, work)
    log.info("fine-tuning the encoder")
    tokenizer = open_tokenizer(work / "tokenizer.json")
    network = Network.load(work / "small.safetensors")
    network = fine_tune(network, tokenizer, corpus.round, minutes, work)
    write_encoder(out / "encoder.onnx", {k: v.numpy() for k, v in network.state_dict().items()})
    shutil.copyfile(work / "tokenizer.json", out / "tokenizer.json")
    log.info("fitting the linear stage")
    _fit_linear(corpus, [example for example in corpus.examples if not example.held_out], out)
    manifest = _calibrate(corpus, out)
    log.info("fitting it again, with the examples that were held out")
    _fit_linear(corpus, corpus.examples, out)
    seal(out, manifest)


def _texts(data: Path, source: str) -> list[str]:
    return [line["text"] for line in read_lines(data / SOURCES[source])]


def _shrink(data: Path, lexicon: Lexicon, work: Path) -> None:
    tokenizer, large = load_pretrained(
        clean(text[:600]) for source in _WORD_SOURCES for text in _texts(data, source)
    )
    tokenizer.save(work / "tokenizer.json", pretty=False)
    compiled, rng = tokenizer.compile(), random.Random(0)
    texts = [t for source, n in _DISTILLED.items() for t in rng.sample(_texts(data, source), n)]
    found = lexicon.scan(texts).mentions
    passages = (cut(text, found.get(i, ()))[0] for i, text in enumerate(texts))
    shrink(large, [tokens(compiled, p)[0] for p in passages]).save(work / "small.safetensors")


def _fit_linear(corpus: Corpus, real: list[Example], out: Path) -> None:
    rng = random.Random(0)
    examples = real + [e for language in LANGUAGES for e in corpus.drawn(language, _DRAWN, rng)]
    examples = [example for example in examples if example.source not in _TOO_SUBTLE]
    vocabulary = choose_vocabulary(examples, _NGRAMS)
    weights = [_WEIGHTS.get(example.source.split(".")[0], 1) for example in examples]
    fitted = fit_linear(
        design(examples, vocabulary), *targets_and_weights(examples, weights), _PENALTY
    )
    write_linear(out / "linear", vocabulary, *fitted)


def _calibrate(corpus: Corpus, out: Path) -> Trained:
    """The blends are fitted to the exported int8 stages, which are what will run."""
    examples = corpus.held_out()
    linear, encoded = (
        stage.logits([example.passage for example in examples])
        for stage in (Linear(out, "linear"), Encoder(out))
    )
    alone, together = fit_blends(examples, linear, None), fit_blends(examples, linear, encoded)
    calm = {name: round(float(logit(chance)), 3) for name, chance in _CALM.items()}
    files = {path.name: "" for path in out.iterdir()}
    return Trained(FORMAT, files, _SHIPPED_LABELS, alone, together, calm)
