"""What is always on screen: whose figures these are, what is in force, and what it has cost."""

from dataclasses import dataclass
from typing import Any

from dopt.core.session.state import load_state
from dopt.core.store.sessions import Session
from dopt.core.verbs import stats, status, tiers
from dopt.core.verbs.scope import Scope
from dopt.core.views.overview import tokens_per_char
from dopt.core.views.session_list import state_of


@dataclass(frozen=True)
class SessionSummary:
    shown: Session | None  # whose figures these are
    state: str  # of that session: live, ended, lost, or outside for one read from its log; none if there is none
    to_next: bool  # choices go to the next session
    status: dict[str, Any]  # the data of these three verbs
    levels: list[dict[str, Any]]
    stats: dict[str, Any]
    tokens_per_char: float

    @property
    def outside(self) -> bool:
        return self.state == "outside"

    @property
    def notices(self) -> list[str]:
        """The status's problems without its alerts, which `account` gives as values."""
        return [each for each in self.status["problems"] if each not in self.status["alerts"]]

    @property
    def workspace(self) -> str:
        return self.shown.workspace if self.shown else ""

    @property
    def paid_usd(self) -> float | None:
        """A replay's bill is the one with dopt, which is not what its user paid."""
        bill = self.stats["session"]["bill"]
        if bill["usd"] is None:
            return None
        return float(bill["usd"] + bill["net_usd"] if self.outside else bill["usd"])


def summarise(scope: Scope, *, outside: bool = False) -> SessionSummary:
    shown = scope.latest
    return SessionSummary(
        shown=shown,
        state="outside" if outside else state_of(shown) if shown else "none",
        to_next=scope.session is None,
        status=status.status(scope).data,
        levels=tiers.levels(scope).data["levels"],
        stats=stats.stats(scope).data,
        tokens_per_char=tokens_per_char(load_state(scope.store, shown.id if shown else "")),
    )
