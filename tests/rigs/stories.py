"""Made-up posts about known stories. Story "a" has the words a0 to a11; filler is x0 to x1999."""

import random
from collections import Counter

from emberwatch_models.topics import Document


class Writer:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def post(self, story, time=0.0):
        own = [f"{story}{n}" for n in self.random.sample(range(12), 5)]
        return Document(" ".join(own + self.filler(2)), time)

    def filler(self, count):
        return [f"x{n}" for n in self.random.sample(range(2000), count)]

    def posts(self, stories, each):
        """`each` posts about every story, story by story."""
        return [self.post(story) for story in stories for _ in range(each)]

    def chatter(self, count):
        return [Document(" ".join(self.filler(7))) for _ in range(count)]


def topics_of(found, stories, each):
    """The topic of each story in a slice of `Writer.posts`; nine posts in ten must agree on it."""
    ids = {}
    for place, story in enumerate(stories):
        votes = Counter(found.assigned[place * each : (place + 1) * each])
        ids[story], count = votes.most_common(1)[0]
        assert count >= 0.9 * each, (story, votes)
    return ids
