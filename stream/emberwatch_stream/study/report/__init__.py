"""A study as one HTML file that needs no network."""

from emberwatch_stream.study.report.rendering import render

__all__ = ["render"]
