"""The one exception whose message is meant for the user."""


class DoptError(Exception):
    """Says what failed and what to do next. Interfaces show the message as it is, with no traceback."""


class BadValueError(DoptError, ValueError):
    """A value that the user typed is wrong. It is a ValueError too, so that pydantic names the field that holds it."""
