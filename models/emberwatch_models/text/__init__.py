"""Text to content words, for the live topic tracker and for studies of an archive."""

from emberwatch_models.text.tokeniser import words

__all__ = ["words"]
