"""The session that a verb acts on, and the verb's answer."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dopt.core.base.errors import DoptError
from dopt.core.config.model import Config
from dopt.core.session.choices import Choices, choices_of, scopes_of
from dopt.core.session.state import State, load_state
from dopt.core.store import sessions, settings
from dopt.core.store.database import Store, storable
from dopt.core.store.sessions import Session


@dataclass(frozen=True)
class Answer:
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    is_error: bool = False
    exact: bool = False  # the text is an original: a pipe gets it byte for byte
    warnings: tuple[str, ...] = ()  # they go to stderr, so that the text can be piped


@dataclass(frozen=True)
class Scope:
    """Make a new one for each request: it caches the session that it finds."""

    store: Store
    config: Config
    folder: str  # where the user is
    name: str | None = None  # a session's id, or the start of one

    @cached_property
    def session(self) -> Session | None:
        """The named session, else the newest live one here. If None, choices apply to the next session."""
        if self.name is None:
            here = [each for each in sessions.live(self.store) if not each.parent and each.covers(self.folder)]
            return next((each for each in here if each.workspace), here[0] if here else None)
        if exact := sessions.find(self.store, self.name):
            return exact
        name = storable(self.name)
        found = sessions.select(self.store, "id > ?1 AND id < ?1 || char(1114111) LIMIT 2", name) if name else []
        if len(found) != 1:
            problem = "more than one session starts with" if found else "no session has the id"
            raise DoptError(f"{problem} {name!r}; `dopt sessions` lists them")
        return found[0]

    @cached_property
    def latest(self) -> Session | None:
        """For verbs that only read: that session, else the last one that ran here."""
        return self.session or next(
            (found for folder in (self.folder, "") for found in sessions.newest(self.store, 1, folder)), None
        )

    @property
    def workspace(self) -> str:
        return (self.session and self.session.workspace) or self.folder

    @property
    def scopes(self) -> list[str]:
        return scopes_of(self.store, self.session.id) if self.session else [settings.of_next(self.folder)]

    def choices(self) -> Choices:
        return choices_of(self.store, self.config, self.scopes, self.latest.host if self.latest else "")

    def state(self) -> State:
        return load_state(self.store, self.session.id) if self.session else State()

    def choose(self, name: str, value: object) -> str:
        """Store a choice, and say when it acts."""
        settings.write(self.store, self.scopes[0], name, value)
        if self.session is None:
            return "for the next session started here"
        return "from the next step" if self.session.live else "when the session is resumed"

    def running(self, wanted: str) -> Session:
        if self.session is None:
            raise DoptError(f"no agent is running here, so there is nothing to {wanted}; start one with `dopt run`")
        return self.session
