"""Turns the public multilingual MiniLM into our network, with only the word pieces that we need."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from emberwatch_models.classifier.encoder import MAX_TOKENS, SPECIAL_TOKENS, UNKNOWN
from training.network import Network

SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = 48_000

_OURS = re.compile("▁?(?:[а-я]+|[\u3400-\u9fff]+)")
_ALWAYS = re.compile("▁?[!-@a-zа-яіїєґ]|▁|[\u3400-\u9fff]")
_PLACEHOLDER_SEEDS = (
    ("▁русские", "▁русских", "▁народы", "▁americans", "▁chinese", "▁people", "美国人", "中国人"),
    ("▁народы", "▁people", "▁idiot", "▁stupid", "▁дурак", "垃圾"),
)
_LAYER_NAMES = {
    "query": "attention.self.query",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}


def load_pretrained(corpus: Iterable[str]) -> tuple[Tokenizer, Network]:
    """Return all 12 layers, over a vocabulary cut to fit `corpus` (cleaned texts)."""
    described = Path(hf_hub_download(SOURCE, "tokenizer.json")).read_bytes()
    pieces = json.loads(described)["model"]["vocab"]
    index = {piece: i for i, (piece, _) in enumerate(pieces)}
    kept = _choose(pieces, corpus)
    source = load_file(hf_hub_download(SOURCE, "model.safetensors"))
    vectors = source["embeddings.word_embeddings.weight"]
    # A placeholder starts as the mean of words like those that it stands for.
    placeholders = [
        vectors[[index[piece] for piece in seeds if piece in index]].mean(dim=0, keepdim=True)
        for seeds in _PLACEHOLDER_SEEDS
    ]
    weights = renamed(source, MAX_TOKENS + 2)
    weights["words"] = torch.cat([vectors[: UNKNOWN + 1], *placeholders, vectors[kept]])
    return unigram_tokenizer([pieces[i] for i in kept]), Network.of(weights)


def renamed(source: dict[str, torch.Tensor], places: int) -> dict[str, torch.Tensor]:
    """A 12-layer BERT's weights, under the names that `Network` gives them."""
    weights = {
        "words": source["embeddings.word_embeddings.weight"],
        "places": source["embeddings.position_embeddings.weight"][:places]
        + source["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"]
        for i in range(12):
            theirs = f"encoder.layer.{i}"
            for ours, name in _LAYER_NAMES.items():
                weights[f"layers.{i}.{ours}.{kind}"] = source[f"{theirs}.{name}.{kind}"]
            weights[f"layers.{i}.key_value.{kind}"] = torch.cat(
                [source[f"{theirs}.attention.self.{part}.{kind}"] for part in ("key", "value")]
            )
    return weights


def _choose(pieces: list[tuple[str, float]], corpus: Iterable[str]) -> list[int]:
    """Keep the pieces that the corpus uses most, then the likeliest Russian and Chinese ones."""
    first = UNKNOWN + 1
    full = unigram_tokenizer(pieces[first:]).compile()
    used: Counter[int] = Counter()
    for text in corpus:
        used.update(set(full.encode(text.replace("\n", " ")).ids))
    shift = len(SPECIAL_TOKENS) - first

    def worth(i: int) -> tuple[bool, float, float]:
        piece, score = pieces[i]
        # English is most of the corpus and brings many rare pieces of other Latin-script languages.
        count = used[i + shift] * 4 + 2 if _OURS.fullmatch(piece) else used[i + shift]
        return bool(_ALWAYS.fullmatch(piece)) and score > -15.5, count, score

    return sorted(sorted(range(first, len(pieces)), key=worth, reverse=True)[:PIECES])


def unigram_tokenizer(pieces: list[tuple[str, float]]) -> Tokenizer:
    """Build a tokenizer that has no normaliser, since passages are cleaned already."""
    flags = {"single_word": False, "rstrip": False, "normalized": False, "special": False}
    description = {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": token, "lstrip": True, **flags}
            for i, token in enumerate(SPECIAL_TOKENS)
            if i > UNKNOWN
        ],
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
        "model": {
            "type": "Unigram",
            "unk_id": UNKNOWN,
            # The score keeps a post's own "<pad>" from being read as the token.
            "vocab": [*((token, -1000.0) for token in SPECIAL_TOKENS), *pieces],
        },
    }
    return Tokenizer.from_str(json.dumps(description))
