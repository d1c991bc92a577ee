"""The `claim` tool: the model adds, settles and audits claims in the ledger."""

from typing import Any

from dopt.core.base.markers import result_id
from dopt.core.store.database import Store
from dopt.core.tools import evidence, ledger
from dopt.core.tools.arguments import ClaimAction, ClaimAdd, ClaimSettle, parse
from dopt.core.tools.ledger import Claim

_MAX_LISTED = 50
_LINE_CHARS = 200


def claim(store: Store, session: str, arguments: Any) -> str:
    action = parse(ClaimAction, arguments).action
    if action == "add":
        return _add(store, session, parse(ClaimAdd, arguments))
    if action == "audit":
        return _audit(store, session)
    asked = parse(ClaimSettle, arguments)
    settled = ledger.settle(store, session, asked.id, asked.holds, asked.result)
    return f"{settled.id} holds." if asked.holds else f"{settled.id} is falsified. Revisit whatever rested on it."


def _add(store: Store, session: str, asked: ClaimAdd) -> str:
    source = evidence.find(store, session, asked.evidence) if asked.evidence else None
    added = ledger.add(store, session, Claim("", **vars(asked), source=source))
    text = f"{added.id} added ({added.channel}{', load-bearing' if added.load_bearing else ''})."
    if source is not None:
        return f"{text} Evidence grounded in {result_id(source)}."
    if added.evidence:
        return f"{text} Evidence not found in any tool result: quote output exactly, or check and settle it."
    if added.load_bearing and added.channel in ("assumed", "guessed"):
        return f"{text} It cannot carry the answer until you run its check and settle it."
    return text


def _audit(store: Store, session: str) -> str:
    for entry in ledger.claims(store, session):
        if entry.grounded is False and entry.state == "open":
            source = evidence.find(store, session, entry.evidence)
            if source is not None:
                ledger.ground(store, session, entry.id, source)
    claims = ledger.claims(store, session)
    counts = ledger.audit(claims)
    heading = (
        f"{'Clean' if counts.clean else 'Not clean'}: {counts.total} claim{'s' if counts.total != 1 else ''}, "
        f"{counts.unverified} unverified, {counts.unsupported} unsupported, {counts.falsified} falsified."
    )
    lines = [_line(each) for each in claims if each.unverified or each.state == "falsified"]
    older = [f"({len(lines) - _MAX_LISTED} older ones not listed)"] if len(lines) > _MAX_LISTED else []
    return "\n".join([heading, *older, *lines[-_MAX_LISTED:]])


def _line(claim: Claim) -> str:
    if claim.state == "falsified":
        return f"{claim.id} falsified: {_one_line(claim.text)} (result: {_one_line(claim.result)})"
    backing = [f"grounded in {result_id(claim.source)}"] if claim.source is not None else []
    backing += ["evidence not found"] if claim.grounded is False else []
    backing += [f"check: {_one_line(claim.check)}"] if claim.check else []
    state = "unverified, unsupported" if claim.unsupported else "unverified"
    return f"{claim.id} {state}: {_one_line(claim.text)} ({'; '.join(backing)})"


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LINE_CHARS else line[: _LINE_CHARS - 1] + "…"
