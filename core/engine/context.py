"""What every part of the engine needs of one agent: its store, config, state and the user's choices."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import orjson

from dopt.core.billing.prices import Prices, prices_of
from dopt.core.config.model import Config
from dopt.core.config.modes import MODES
from dopt.core.protocol.own_tools import own_tool
from dopt.core.session import refusals, trial
from dopt.core.session.choices import Choices, choices_of, scopes_of
from dopt.core.session.state import State
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store, StoreError, storable
from dopt.core.store.sessions import Session


@dataclass
class SessionContext:
    store: Store
    config: Config
    session: Session
    state: State
    model: str
    counted: totals.Tally = field(default_factory=totals.tally)  # not yet added to the totals

    def __post_init__(self) -> None:
        self.scopes = scopes_of(self.store, self.session.id)
        self._notices: dict[str, str] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read the user's choices. They act from the next step, so this is done once a step."""
        self.choices: Choices = choices_of(self.store, self.config, self.scopes, self.session.host)
        self.choose_modes()

    def choose_modes(self) -> None:
        """Work out which of the modes that are on can act, for this harness and this model."""
        self.refused = [] if self.state.setup.replayed else refusals.stopped(self.store).get(self.model, [])
        possible = [name for name, on in self.choices.modes.items() if on and self._can_act(name)]
        self.wants_recover = any(MODES[name].needs_recover for name in possible)
        waits = self.state.tools.recover_waits or self.choices.backed_off
        self.modes = frozenset(name for name in possible if not (waits and MODES[name].needs_recover))

    def _can_act(self, mode: str) -> bool:
        if self.choices.held_out and MODES[mode].on_trial:
            return False
        can, edit = self.state.can, MODES[mode].edit
        if (edit and not can.save) or edit in self.refused or (mode == "dedupe" and not can.dedupe):
            return False
        return not MODES[mode].needs_recover or (self.config.recovery and can.recover)

    def prices(self, billed_as: str = "", at: float = 0, prompt_tokens: float = 0) -> Prices:
        """By default, for the session's model and prompt, now."""
        tokens = round(prompt_tokens or self.state.meter.prompt_tokens)
        listed = prices_of(billed_as or self.model, tokens, self.config.prices, at)
        given = self.state.setup.price_multiples
        return replace(listed, **given) if given else listed  # type: ignore[arg-type]

    def own_name(self, tool: str) -> str | None:
        """The bare name of one of our tools, or of a custom tool that the host offers by its own name."""
        last = tool.rpartition("__")[2]
        return own_tool(tool) or (last if last in self.state.tools.custom else None)

    def count(self, name: str, amount: float = 1) -> None:
        self.counted["count", name, "total"] += amount

    def notice(self, topic: str, text: str | None) -> None:
        """Tell the user, through status, of something that does not work; None when it works again."""
        if self._notices.get(topic) != (text or ""):
            with suppress(StoreError):
                settings.write(self.store, self.scopes[0], f"notice:{topic}", storable(text)[:500] if text else None)
                self._notices[topic] = text or ""

    def saving_failed(self, cause: str) -> None:
        self.count("stage_faults")
        self.notice("savings", f"a saving failed, so some text stayed as it was: {cause}")

    def save(self) -> None:
        with self.store.transaction():
            sessions.save(self.store, self.session.id, self.model, orjson.dumps(self.state))
            totals.add(self.store, self.session, self.counted)
            if self.choices.trial:
                trial.add_usage(self.store, self.choices.trial, self.model, self.counted)
        self.counted.clear()
