"""Starts a session, or takes up a stored one."""

from dataclasses import fields
from pathlib import Path

from dopt.core.config import Config
from dopt.core.engine.context import Context
from dopt.core.engine.events import Event
from dopt.core.engine.state import Abilities, load_state
from dopt.core.store import sessions, settings
from dopt.core.store.database import Store
from dopt.core.tiers import parse_level


def open_session(store: Store, config: Config, name: str, start: Event | None) -> Context:
    """`start` None: an event has come for a session that this process has not started, so all stays as stored."""
    event = start or Event({})
    workspace, parent = event.get("workspace", ""), event.name("parent", "")
    workspace = workspace and str(Path(workspace).resolve())
    level = None if event.fields.get("level") is None else parse_level(event.fields["level"])
    with store.transaction():
        sessions.begin(store, name, event.name("host", ""), event.name("model", ""), workspace, parent or None)
        session = sessions.find(store, name)
        assert session is not None
        state = load_state(store, name)
        if start:
            can, prices = start.part("can"), start.part("prices")
            state.can = Abilities(**{each.name: can.get(each.name, each.default is True) for each in fields(Abilities)})
            state.price_multiples = {
                key: prices.number(key) for key in ("cache_read", "cache_write") if prices.fields.get(key) is not None
            }
            state.compacts_at_tokens = start.number("compacts_at_tokens")
            state.replayed = start.get("replayed", False)
            store.query("DELETE FROM settings WHERE scope = ? AND name GLOB 'notice:*'", settings.of_session(name))
        if start and not session.parent:
            settings.move(store, settings.of_next(session.workspace or str(Path.cwd())), settings.of_session(name))
        if level is not None:
            settings.write(store, settings.of_session(name), "level", level)
    return Context(store, config, session, state, session.model)
