"""Runs a verb given as a line of text, as /dopt, the bridge and the HTTP API give it."""

import json
import shlex
from dataclasses import replace

import click

from dopt.core.base.display import inert, table
from dopt.core.base.errors import DoptError
from dopt.core.verbs.grammar import VERBS
from dopt.core.verbs.scope import Answer, Scope

MAX_LINE_CHARS = 10_000


def run_line(scope: Scope, line: str) -> Answer:
    """A mistake comes back as an answer with `is_error`. An empty line is `status`."""
    try:
        answer, as_json = _run(scope, line)
    except click.ClickException as error:
        answer, as_json = Answer(error.format_message(), is_error=True), False
    except DoptError as error:
        answer, as_json = Answer(str(error), is_error=True), False
    return replace(
        answer, text=json.dumps(answer.data) if as_json else inert("\n".join([answer.text, *answer.warnings]))
    )


def _run(scope: Scope, line: str) -> tuple[Answer, bool]:
    if len(line) > MAX_LINE_CHARS:
        raise DoptError(f"a command has at most {MAX_LINE_CHARS} characters")
    words = _split(line)
    name, *words = (words[1:] if words[:1] in (["dopt"], ["/dopt"]) else words) or ["status"]
    if name.lower() in ("help", "--help", "-h"):
        return Answer(table([(name, verb.get_short_help_str(80)) for name, verb in VERBS.items()])), False
    if (verb := VERBS.get(name.lower())) is None:
        raise DoptError(f"{name!r} is no command; there are: {', '.join(VERBS)}")
    if "--help" in words:  # click would print it to stdout, which may be the bridge
        return Answer(verb.get_help(click.Context(verb, info_name=name, help_option_names=[]))), False
    with verb.make_context(name, words, obj=scope, help_option_names=[]) as context:
        outcome: tuple[Answer, bool] = verb.invoke(context)
    return outcome


def _split(line: str) -> list[str]:
    """Quotes group words, but a backslash is text, and so is an apostrophe that nothing closes."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        return line.split()
