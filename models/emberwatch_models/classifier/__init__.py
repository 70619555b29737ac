"""Judges a post's attitude toward each group that it names, and whether it tells of conflict."""

from emberwatch_models.classifier.classifier import Classifier
from emberwatch_models.classifier.verdicts import Attitude, Judgement, Verdict

__all__ = ["Attitude", "Classifier", "Judgement", "Verdict"]
