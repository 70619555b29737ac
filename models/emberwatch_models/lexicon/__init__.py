"""The dictionary: which groups a text names, and where."""

from emberwatch_models.lexicon.lexicon import Lexicon
from emberwatch_models.lexicon.records import Group, Mention, Scan

__all__ = ["Group", "Lexicon", "Mention", "Scan"]
