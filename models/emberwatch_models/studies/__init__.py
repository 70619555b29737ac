"""Topic models for an archive. `registry` lists them; `corpus` and `model` say what they share.

Nothing is imported here, because `--help` reads the registry.
"""
