"""What every part of the engine needs of one agent."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import orjson

from dopt.core.choices import Choices, choices_of, scopes_of
from dopt.core.config import Config
from dopt.core.engine.state import State
from dopt.core.hosts.calls import own_tool
from dopt.core.modes import MODES
from dopt.core.prices import Prices, prices_of
from dopt.core.store import sessions, settings, totals
from dopt.core.store.database import Store, StoreError, label
from dopt.core.store.sessions import Session
from dopt.core.tokens import Size, size


@dataclass
class Context:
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
        self.can_recover = self.config.recovery and self.state.can.recover
        self.modes = frozenset(
            name
            for name, on in self.choices.modes.items()
            if on and (self.can_recover or not MODES[name].needs_recover)
        ) - (set() if self.state.can.dedupe else {"dedupe"})

    def prices(self) -> Prices:
        listed = prices_of(self.model, round(self.state.meter.prompt_tokens), self.config.prices)
        given = self.state.price_multiples
        return replace(listed, **given) if given else listed  # type: ignore[arg-type]

    def own_name(self, tool: str) -> str | None:
        """The bare name of one of our tools, or of a custom tool that the host offers by its own name."""
        last = tool.rpartition("__")[2]
        return own_tool(tool) or (last if last in self.state.saved_tools else None)

    def add_own(self, text: str) -> str:
        """Count text that dopt appends to the history."""
        self.state.meter.shrink(Size() - size(text))
        return text

    def count(self, name: str, amount: float = 1) -> None:
        self.counted["count", name, "total"] += amount

    def notice(self, topic: str, text: str | None) -> None:
        """Tell the user, through status, of something that does not work; None when it works again."""
        if self._notices.get(topic) != (text or ""):
            with suppress(StoreError):
                settings.write(self.store, self.scopes[0], f"notice:{topic}", label(text)[:500] if text else None)
                self._notices[topic] = text or ""

    def fault(self, cause: str) -> None:
        self.count("stage_faults")
        self.notice("savings", f"a saving failed, so some text stayed as it was: {cause}")

    def save(self) -> None:
        with self.store.transaction():
            sessions.save(self.store, self.session.id, self.model, orjson.dumps(self.state))
            totals.add(self.store, self.session, self.counted)
        self.counted.clear()
