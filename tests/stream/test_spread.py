import json
import random
from dataclasses import fields

import numpy as np
import pytest

from emberwatch_stream.batch import Batch, join, prepare
from emberwatch_stream.readers import ReadOptions
from emberwatch_stream.readers.chunks import Lines, Parsed
from tests.rigs.world import START, scripted_judge


def lines(chance):
    for number in range(chance.randint(1, 60)):
        post = {"id": number, "time": START + number * 40, "source": chance.choice("abc")}
        post["text"] = chance.choice(["Татары", "Евреи [hostile]", "Добрый день", "Hello"])
        odd = ["", "{oops", json.dumps({"id": number, "deleted": True})]
        yield chance.choice([json.dumps(post)] * 6 + odd)


@pytest.mark.parametrize("seed", range(20))
def test_a_chunk_that_is_prepared_in_pieces_gives_the_same_batch(seed):
    chance = random.Random(seed)
    data = "\n".join(["{oops", *lines(chance)]) + chance.choice(["", "\n"])
    unparsed = Lines(data.encode(), "line ", 7, ReadOptions())
    whole = prepare(unparsed.records(), scripted_judge(), {})
    for chunk in (unparsed, Parsed(unparsed.records())):
        pieces = chunk.split(chance.choice([2, 3, 8]))
        joined = join([prepare(piece.records(), scripted_judge(), {}) for piece in pieces])
        for field in fields(Batch):
            ours, expected = getattr(joined, field.name), getattr(whole, field.name)
            same = np.array_equal(ours, expected) if hasattr(ours, "shape") else ours == expected
            assert same, field.name
