"""dopt purge."""

from contextlib import closing
from pathlib import Path

import click


@click.command()
@click.option("--session", metavar="ID", help="Only this session, with its subagents.")
@click.option("--older-than", metavar="DAYS", type=click.FloatRange(0), help="Only sessions idle for so long.")
@click.option("--keep-notes", is_flag=True, help="Leave the projects' notes as they are.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_context
def purge(context: click.Context, session: str | None, older_than: float | None, keep_notes: bool, yes: bool) -> None:
    """Delete stored sessions, with their originals and notes.

    Live sessions stay, and those that they were forked from. So do the config, custom tools, and the paragraphs that
    you wrote into a notes file.
    """
    from dopt.core.base.display import amount
    from dopt.core.base.errors import DoptError
    from dopt.core.base.home import home
    from dopt.core.config.model import Config
    from dopt.core.memory.retention import PurgedNotes, purge_notes
    from dopt.core.report.index import delete_index
    from dopt.core.store import disk, retention, sessions
    from dopt.core.store.database import Store, store_path
    from dopt.core.verbs.scope import Scope

    name = session or context.find_root().params["session"]
    with closing(Store(store_path())) as store:
        chosen = Scope(store, Config(), "", name).session if name else None
    if not yes:
        click.confirm(_question(chosen.id if chosen else None, older_than, keep_notes), abort=True, err=True)

    before = retention.size_bytes()
    with disk.reserve_released(home()), closing(store):
        workspaces = [str(Path.cwd()), *sessions.workspaces(store)]
        purged = retention.purge(store, idle_days=older_than or 0, only=chosen.id if chosen else None)
        if not (chosen or older_than):
            retention.purge_totals(store)
            delete_index()
        notes = PurgedNotes()
        if not keep_notes:
            deleted = [each.id for each in purged.deleted]
            notes = purge_notes(store, workspaces, deleted, idle_days=None if chosen else older_than or 0)
    freed = amount(max(before - retention.size_bytes(), 0))
    click.echo(
        f"deleted {len(purged.deleted)} sessions and {notes.count} notes, and freed {freed}B; kept {purged.kept} in use"
    )
    if not (chosen or older_than):
        for path in notes.hand_written:
            click.echo(f"kept what you wrote in {click.format_filename(path)}")
    if notes.problems:
        raise DoptError("some notes could not be deleted: " + "; ".join(notes.problems))


def _question(session: str | None, older_than: float | None, keep_notes: bool) -> str:
    what = f"session {session}" if session else "all sessions that are not running"
    if older_than:
        what += f", if idle for {older_than:g} days"
    if not keep_notes:
        what += ", and the notes that dopt wrote of them"
    return f"Delete {what}? A resumed agent cannot recover their text."
