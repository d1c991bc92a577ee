"""Starts a session, or takes up a stored one."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from dopt.core.config.model import Config
from dopt.core.engine import events
from dopt.core.engine.context import SessionContext
from dopt.core.hosts.registry import canonical_name, profile_of
from dopt.core.session import trial
from dopt.core.session.choices import inherit_choices
from dopt.core.session.state import Setup, load_state
from dopt.core.store import runs, sessions, settings
from dopt.core.store.database import Store


def open_session(store: Store, config: Config, name: str, start: events.Start | None) -> SessionContext:
    """`start` None: an event has come for a session that this process has not started, so all stays as stored."""
    said = start or events.Start(session=name)
    workspace = said.workspace and str(Path(said.workspace).resolve())
    scope = settings.of_session(name)
    with store.transaction():
        sessions.begin(store, name, canonical_name(said.host), said.model, workspace, said.parent or None)
        session = sessions.find(store, name)
        assert session is not None
        state = load_state(store, name)
        if start:
            state = replace(state, setup=_setup(start))
            store.query("DELETE FROM settings WHERE scope = ? AND name GLOB 'notice:*'", scope)
        if start and not session.parent:
            settings.move(store, settings.of_next(session.workspace or str(Path.cwd())), scope)
        if said.forked_from:
            sessions.set_source(store, name, said.forked_from)
            inherit_choices(store, said.forked_from, session)
        is_new = not state.progress.step  # a stored session stays, whatever it is resumed with
        if is_new and (said.ephemeral or (not said.parent and _host_keeps_nothing(said.host))):
            sessions.set_ephemeral(store, name)
        if start and not (session.parent or start.replayed):
            runs.join(store, name)
            if is_new and start.can.save and not start.kept:
                trial.draw(store, session)
        if said.level is not None:
            settings.write(store, scope, "level", said.level)
    return SessionContext(store, config, session, state, session.model)


def read_session(store: Store, config: Config, name: str, start: events.Start | None) -> SessionContext:
    """Take up a session without writing to the store. What is done with it is not saved."""
    said = start or events.Start(session=name)
    session = sessions.find(store, name) or sessions.unstored(name, canonical_name(said.host), said.workspace)
    state = load_state(store, name)
    return SessionContext(
        store, config, session, replace(state, setup=_setup(start)) if start else state, session.model
    )


def _host_keeps_nothing(host: str) -> bool:
    """No host tells its plugins that, so it is read from the command line of the process that started this one."""
    flag = profile_of(host).ephemeral_flag
    with suppress(psutil.Error):  # on Windows, Python's own launcher stands between the two
        return bool(flag) and any(flag in each.cmdline() for each in psutil.Process().parents()[:2])
    return False


def _setup(start: events.Start) -> Setup:
    multiples = start.prices.model_dump(exclude_none=True) if start.prices else {}
    return Setup(start.can, multiples, start.compacts_at_tokens, start.replayed)
