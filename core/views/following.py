"""Which session a dashboard shows when the user has picked none."""

from dataclasses import dataclass
from functools import cached_property

from dopt.core.config.model import Config
from dopt.core.store import sessions
from dopt.core.store.database import Store
from dopt.core.store.sessions import Session
from dopt.core.verbs.scope import Scope


@dataclass(frozen=True)
class NextSessionScope(Scope):
    """Choices go to the next session started here, while the figures stay those of the last one."""

    last: str = ""  # the session that was on screen

    @cached_property
    def session(self) -> Session | None:
        return super().session if self.name else None

    @cached_property
    def latest(self) -> Session | None:
        found = self.session or sessions.find(self.store, self.last) or super().latest
        return found or next(iter(sessions.newest(self.store, 1)), None)


def follow(store: Store, config: Config, folder: str, last: str = "", *, stays: bool = False) -> Scope:
    """The newest live session here, else anywhere: a dashboard is often opened in another folder than its agent.

    `last` is the session that was on screen. `stays`: keep to that one for as long as it runs.
    """
    if stays and (shown := sessions.find(store, last)) and shown.live:
        return Scope(store, config, folder, shown.id)
    session = Scope(store, config, folder).session or next(
        (each for each in sessions.live(store) if not each.parent), None
    )
    return Scope(store, config, folder, session.id) if session else NextSessionScope(store, config, folder, last=last)
