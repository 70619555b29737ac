"""Builds the shipped classifier. The only package that imports torch."""
