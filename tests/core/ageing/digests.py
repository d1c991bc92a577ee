"""Makes digests for the tests in this folder."""

from dopt.core.ageing.summarise import digest_of
from dopt.core.calls.describe import describe
from dopt.core.store.results import CallContent


def digest(tool, text, is_error=False, host="claude", **arguments):
    return digest_of(host, describe(host, tool, arguments), CallContent(arguments, text), is_error, 7)


def with_gutter(text, first=1):
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n"), first))
