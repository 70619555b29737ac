"""The one error that is shown to users without a traceback."""


class UserError(Exception):
    """Something that the user gave is wrong. The message names the cause and what to do."""
