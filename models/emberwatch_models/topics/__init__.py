"""The live topic tracker: follows stories from one slice of posts to the next."""

from emberwatch_models.topics.records import Document, Event, Slice, Topic
from emberwatch_models.topics.tracker import MODELS, Tracker, word_hash

__all__ = ["MODELS", "Document", "Event", "Slice", "Topic", "Tracker", "word_hash"]
