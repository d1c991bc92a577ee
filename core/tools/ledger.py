"""The claim ledger. Entries are only appended; a claim's state is found by replaying them."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from dopt.core.base.errors import DoptError
from dopt.core.store import sessions
from dopt.core.store.database import Store


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    channel: str
    load_bearing: bool = False
    evidence: str = ""
    check: str = ""
    state: Literal["open", "holds", "falsified"] = "open"
    result: str = ""
    source: int | None = None  # the number of the result that holds the evidence

    @property
    def grounded(self) -> bool | None:
        """None: there is no evidence to look for."""
        return self.source is not None if self.evidence else None

    @property
    def unverified(self) -> bool:
        return self.load_bearing and self.state == "open"

    @property
    def unsupported(self) -> bool:
        """The answer depends on it, it has no check, and its evidence is in no tool result."""
        return self.unverified and not self.grounded and not self.check


@dataclass(frozen=True)
class Audit:
    total: int
    unverified: int
    unsupported: int
    falsified: int

    @property
    def clean(self) -> bool:
        return not (self.unverified or self.unsupported or self.falsified)


def claims(store: Store, session: str) -> list[Claim]:
    found: dict[str, Claim] = {}
    for _, entry in _entries(store, session):
        name = entry["id"]
        if entry["action"] == "add":
            fields = ("id", "text", "channel", "load_bearing", "evidence", "check", "source")
            found[name] = Claim(**{field: entry[field] for field in fields})
        elif entry["action"] == "settle" and name in found:
            found[name] = replace(found[name], state="holds" if entry["holds"] else "falsified", result=entry["result"])
        elif entry["action"] == "ground" and name in found:
            found[name] = replace(found[name], source=entry["source"])
    return list(found.values())


def audit(claims: Sequence[Claim]) -> Audit:
    return Audit(
        total=len(claims),
        unverified=sum(claim.unverified for claim in claims),
        unsupported=sum(claim.unsupported for claim in claims),
        falsified=sum(claim.state == "falsified" for claim in claims),
    )


def export(store: Store, session: str) -> str:
    """Every entry in order, one JSON object a line."""
    lines = (json.dumps({"at": round(at, 3), **entry}, ensure_ascii=False) for at, entry in _entries(store, session))
    # Half a surrogate pair, or what some readers take for a line's end, goes out as its JSON escape.
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return "".join(f"{line}\n" for line in lines).translate(escapes).encode(errors="backslashreplace").decode()


def add(store: Store, session: str, draft: Claim) -> Claim:
    """Record a claim under the next id."""
    if draft.load_bearing and not (draft.evidence or draft.check):
        raise DoptError(
            "Refused: a load-bearing claim needs evidence (tool output, quoted exactly) or a check that would test it."
        )
    with store.transaction():
        claim = replace(draft, id=f"c{len(claims(store, session)) + 1}")
        fields = {name: value for name, value in vars(claim).items() if name not in ("state", "result")}
        _append(store, session, {"action": "add", **fields})
    return claim


def settle(store: Store, session: str, name: str, holds: bool, result: str) -> Claim:
    with store.transaction():
        known = {claim.id: claim for claim in claims(store, session)}
        claim = known.get("c" + name.lower().removeprefix("c"))
        if claim is None:
            raise DoptError(
                f"There is no claim {name[:40]}. " + (f"The last is c{len(known)}." if known else "Add it.")
            )
        if claim.state == "falsified":
            raise DoptError(f"{claim.id} is falsified and stays so. Add what you now hold as a new claim.")
        _append(store, session, {"action": "settle", "id": claim.id, "holds": holds, "result": result})
    return replace(claim, state="holds" if holds else "falsified", result=result)


def ground(store: Store, session: str, name: str, source: int) -> None:
    """Record that a later result holds a claim's evidence."""
    _append(store, session, {"action": "ground", "id": name, "source": source})


def _append(store: Store, session: str, entry: dict[str, Any]) -> None:
    owner, text = sessions.family(store, session)[0], json.dumps({**entry, "by": session})
    store.query("INSERT INTO ledger (session, at, entry) VALUES (?, ?, ?)", owner, time.time(), text.encode())


def _entries(store: Store, session: str) -> Iterator[tuple[float, dict[str, Any]]]:
    owner = sessions.family(store, session)[0]
    for at, entry in store.query("SELECT at, entry FROM ledger WHERE session = ? ORDER BY number", owner):
        yield at, json.loads(entry)
