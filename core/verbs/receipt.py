"""What `dopt run` says once its host has ended."""

import shlex
from dataclasses import dataclass

from dopt.core.base.display import counted, money
from dopt.core.billing.bill import bill_of
from dopt.core.config.model import Config
from dopt.core.hosts.registry import profile_of
from dopt.core.session.choices import choices_of, scopes_of
from dopt.core.session.state import State, load_state
from dopt.core.signals.alerts import BudgetAlert, alerts
from dopt.core.signals.misses import miss_totals
from dopt.core.store import runs, sessions, totals
from dopt.core.store.database import Store
from dopt.core.store.runs import Run
from dopt.core.store.sessions import Session


@dataclass(frozen=True)
class RunReceipt:
    figures: str
    resume: str
    needs_dopt: bool  # the history that the host has stored no longer fits the window


def receipts(store: Store, config: Config, run: Run) -> list[RunReceipt]:
    """For each session of the run that made a request, the last to be used first."""
    return [_receipt(store, config, run, each) for each in runs.sessions_of(store, run)]


def _receipt(store: Store, config: Config, run: Run, session: Session) -> RunReceipt:
    ways, needs_dopt = profile_of(run.host).resume_args, _has_outgrown(load_state(store, session.id))
    way = next((ways[word] for word in (*filter(None, run.args), "") if word in ways), "")
    command = shlex.join(["dopt", "run", run.host, *(each.format(session.id) for each in way.split())])
    lead = "this history is too long to resume as it is without dopt" if needs_dopt else "to resume"
    return RunReceipt(_figures(store, config, session), f"{lead}: {command}", needs_dopt)


def _figures(store: Store, config: Config, session: Session) -> str:
    sums = totals.read(store, *map(totals.of_session, sessions.family(store, session.id)))
    bill, misses = bill_of(sums), miss_totals(sums)
    cost = "price unknown" if bill.usd is None else money(bill.usd) + (" or more" if bill.unpriced_steps else "")
    parts = [f"{counted(bill.steps, 'step')}, {cost}"]
    if choices_of(store, config, scopes_of(store, session.id)).held_out:
        parts.append("held out by the trial")
    elif percent := round(bill.net_percent or 0):
        dollars = f" ({money(abs(bill.net_usd))})" if bill.net_usd else ""
        parts.append(f"dopt {'saved' if percent > 0 else 'added'} about {abs(percent)}%{dollars}")
    if lost := sum(each.usd or 0 for each in misses):
        parts.append(f"cache misses {money(lost)}")
    if sums.get("count", {}).get("back_offs"):
        parts.append("it backed off (`dopt harm`)")
    parts += [each.text(0) for each in alerts(store, config, session.updated) if isinstance(each, BudgetAlert)]
    return "; ".join(parts)


def _has_outgrown(state: State) -> bool:
    meter, limit = state.meter, state.setup.compacts_at_tokens or state.costs.window_tokens
    removed = max(meter.tokens(meter.removed) + max(meter.dropped_tokens, 0), 0)
    return bool(limit and removed and meter.next_tokens + removed > limit)
